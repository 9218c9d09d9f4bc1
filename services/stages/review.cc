#include "services/stages/review.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "base/fs/directory.h"
#include "base/status_macros.h"
#include "policy/files/git/git_folder.h"

namespace bailiff::stage {
namespace {

bool RemovesFolder(const Change& change) {
  return IsFolder(change.before()) && !IsFolder(change.after());
}

bool MakesFolder(const Change& change) {
  return IsFolder(change.after()) && !IsFolder(change.before());
}

bool IsUntouched(const Entry& then, const Entry& now) {
  if (then.type() != now.type() || then.inode() != now.inode()) return false;
  if (IsFolder(now)) return true;
  // Applying a change to another name of the same file moves this one's ctime.
  return then.size() == now.size() && then.mode() == now.mode() &&
         then.modified_ns() == now.modified_ns() &&
         (then.changed_ns() == now.changed_ns() || then.links() > 1);
}

bool IsDone(const Change& change, const Entry& now, const OpenLayer& layer) {
  const Entry& after = change.after();
  if (!now.gist().empty() && now.gist() == after.gist()) return true;
  return after.type() == now.type() && after.mode() == now.mode() &&
         after.size() == now.size() &&
         (!Exists(now) || IsFolder(now) ||
          layer.upper.HasSameContent(change.path(), layer.lower));
}

class Reviewer {
 public:
  Reviewer(const Layers& layers, bool resuming)
      : layers_(layers), resuming_(resuming) {
    for (const Change& change : layers.manifest.changes()) {
      if (!Exists(change.after())) deleted_.insert(OnHost(change));
    }
  }

  void Compare(const Change& change, Standing& standing) const {
    const OpenLayer& layer = layers_.Of(change);
    const absl::StatusOr<Entry> now = layer.lower.Inspect(change.path());
    if (!now.ok()) {
      standing.conflict = std::string(now.status().message());
      return;
    }
    if (!IsReadyFor(change, *now, resuming_)) {
      standing.done = IsDone(change, *now, layer);
      if (!standing.done) standing.conflict = "changed since the run began";
    } else if (RemovesFolder(change) && IsFolder(*now) && HoldsMore(change)) {
      standing.conflict = "it holds files that the run did not delete";
    } else if (!change.has_parent() && !Exists(*now) && !HasFolder(change)) {
      standing.conflict = "its folder has gone since the run began";
    }
  }

 private:
  std::string OnHost(const Change& change) const {
    return JoinPath(layers_.Of(change).lower.path(), change.path());
  }

  bool HoldsMore(const Change& change) const {
    const std::string folder = OnHost(change);
    const auto listing = fs::ListFolder(folder);
    return !listing.ok() ||
           std::ranges::any_of(listing->entries, [&](const auto& entry) {
             return !deleted_.contains(JoinPath(folder, entry.name));
           });
  }

  bool HasFolder(const Change& change) const {
    const absl::StatusOr<Entry> folder =
        layers_.Of(change).lower.Inspect(std::string(DirName(change.path())));
    return folder.ok() && IsFolder(*folder);
  }

  const Layers& layers_;
  const bool resuming_;
  absl::flat_hash_set<std::string> deleted_;
};

void Inherit(const Standing& from, const char* relation, Standing& to) {
  if (to.blocked() || to.done) return;
  if (!from.refusal.empty()) {
    to.refusal = absl::StrCat(relation, " is refused");
  } else if (!from.conflict.empty()) {
    to.conflict = absl::StrCat(relation, " has a conflict");
  }
}

// Half of a commit would leave the index out of step with HEAD.
void KeepRepositoriesWhole(const Layers& layers, const std::string& workspace,
                           std::vector<Standing>& standings) {
  const auto repository_of = [&](int i) {
    return std::string(
        DotGitAround(layers.PathOf(layers.manifest.changes(i)), workspace));
  };
  absl::flat_hash_set<std::string> torn;
  for (int i = 0; i < std::ssize(standings); ++i) {
    if (!standings[i].conflict.empty()) torn.insert(repository_of(i));
  }
  torn.erase("");
  for (int i = 0; !torn.empty() && i < std::ssize(standings); ++i) {
    Standing& standing = standings[i];
    if (standing.blocked() || standing.done || !torn.contains(repository_of(i)))
      continue;
    standing.conflict = "its repository has a conflict, and is left whole";
  }
}

}  // namespace

bool IsReadyFor(const Change& change, const Entry& now, bool resuming) {
  if (change.disturbed()) return false;
  if (!now.gist().empty() && now.gist() == change.before().gist()) return true;
  // Making a folder, or putting a file in the place of one, takes two steps.
  if (resuming && MakesFolder(change) && IsFolder(now)) return true;
  if (resuming && !Exists(now) && Exists(change.after()) &&
      (MakesFolder(change) || RemovesFolder(change))) {
    return true;
  }
  return IsUntouched(change.before(), now) &&
         (resuming || change.before().mode() == now.mode());
}

absl::StatusOr<std::vector<Standing>> Review(const Layers& layers,
                                             const std::string& workspace,
                                             ChangeFilter& filter,
                                             bool resuming,
                                             const std::stop_token& stop) {
  const auto& changes = layers.manifest.changes();
  const Reviewer reviewer(layers, resuming);
  std::vector<Standing> standings(changes.size());
  for (int i = 0; i < changes.size(); ++i) {
    if (stop.stop_requested()) return absl::CancelledError("cancelled");
    const Change& change = changes[i];
    standings[i].refusal = filter.RefusalOf(change);
    if (standings[i].blocked()) continue;
    reviewer.Compare(change, standings[i]);
    if (change.has_parent() && Exists(change.after())) {
      Inherit(standings[change.parent()], "its folder", standings[i]);
    }
  }
  KeepRepositoriesWhole(layers, workspace, standings);
  for (int i = changes.size() - 1; i >= 0; --i) {
    const auto parent = static_cast<int>(changes[i].parent());
    if (changes[i].has_parent() && RemovesFolder(changes[parent])) {
      Inherit(standings[i], "something in it", standings[parent]);
    }
  }
  return standings;
}

}  // namespace bailiff::stage
