#include "services/stages/scan.h"

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/fs/directory.h"
#include "base/status_macros.h"

namespace bailiff::stage {
namespace {

constexpr int kMostChanges = 1'000'000;

class LayerScan {
 public:
  LayerScan(const FilesAtStart& at_start, const OpenLayer& layer,
            uint32_t index, Manifest& manifest)
      : at_start_(at_start),
        layer_(layer),
        index_(index),
        manifest_(manifest) {}

  absl::Status Run() {
    RETURN_IF_ERROR(Enter({.upper = true, .lower = true, .merged = true}));
    while (!pending_.empty()) {
      const Name next = std::move(pending_.back());
      pending_.pop_back();
      RETURN_IF_ERROR(Visit(next));
    }
    return absl::OkStatus();
  }

 private:
  struct Place {
    std::string path;
    std::optional<uint32_t> change;
    // Which layers have a folder here.
    bool upper = false;
    bool lower = false;
    // The run saw the lower one's entries through the upper.
    bool merged = false;
  };

  struct Name {
    std::string path;
    std::optional<uint32_t> parent;
    bool in_upper = false;
    // The inode number in the lower folder's listing.
    std::optional<uint64_t> listed;
    bool merged = false;
  };

  static absl::StatusOr<fs::Listing> List(const LayerFolder& tree,
                                          const std::string& path,
                                          bool present) {
    if (!present) return fs::Listing();
    auto listing = fs::ListFolder(path.empty() ? tree.path()
                                               : JoinPath(tree.path(), path));
    // Only the host's can be gone or locked. Changes there will conflict.
    if (absl::IsNotFound(listing.status()) ||
        absl::IsPermissionDenied(listing.status())) {
      return fs::Listing();
    }
    return listing;
  }

  absl::Status Enter(const Place& place) {
    ASSIGN_OR_RETURN(const auto upper,
                     List(layer_.upper, place.path, place.upper));
    ASSIGN_OR_RETURN(const auto lower,
                     List(layer_.lower, place.path, place.lower));
    std::map<absl::string_view, Name> names;
    for (const auto& entry : upper.entries) names[entry.name].in_upper = true;
    for (const auto& entry : lower.entries) {
      if (place.merged && !names.contains(entry.name)) continue;
      names[entry.name].listed = entry.inode;
    }
    for (auto at = names.rbegin(); at != names.rend(); ++at) {
      Name& name = pending_.emplace_back(at->second);
      name.path =
          absl::StrCat(place.path, place.path.empty() ? "" : "/", at->first);
      name.parent = place.change;
      name.merged = place.merged;
    }
    return absl::OkStatus();
  }

  // What the run left under a name, with the mode that it gave it.
  absl::StatusOr<Entry> TakeFromUpper(const std::string& path) {
    ASSIGN_OR_RETURN(Entry entry, layer_.upper.Inspect(path));
    if (entry.whiteout()) return Entry();
    const uint32_t needed = IsFolder(entry) ? 0700 : 0400;
    if (const auto known = unlocked_.find(entry.inode());
        known != unlocked_.end()) {
      entry.set_mode(known->second);
    } else if ((entry.mode() & needed) != needed) {
      unlocked_[entry.inode()] = entry.mode();
      RETURN_IF_ERROR(layer_.upper.SetMode(path, entry.mode() | needed));
    }
    // A folder that cannot be searched for protected names would be set aside.
    if (IsFolder(entry)) entry.set_mode(entry.mode() | 0500);
    return entry;
  }

  bool Differs(const Change& change) const {
    const Entry& before = change.before();
    const Entry& after = change.after();
    if (before.type() != after.type() || before.mode() != after.mode() ||
        before.size() != after.size()) {
      return true;
    }
    return Exists(after) && !IsFolder(after) &&
           after.type() != v1::StagedFile::SPECIAL &&
           !layer_.upper.HasSameContent(change.path(), layer_.lower);
  }

  absl::Status Visit(const Name& name) {
    Change change;
    change.set_layer(index_);
    change.set_path(name.path);
    if (name.parent) change.set_parent(*name.parent);
    if (name.in_upper) {
      ASSIGN_OR_RETURN(*change.mutable_after(), TakeFromUpper(name.path));
    }
    if (name.listed) {
      ASSIGN_OR_RETURN(*change.mutable_before(),
                       layer_.lower.Inspect(name.path));
    }
    const std::string on_host = JoinPath(layer_.lower.path(), name.path);
    Place inside{.path = name.path,
                 .upper = IsFolder(change.after()),
                 .lower = IsFolder(change.before())};
    if (inside.upper && inside.lower && name.merged) {
      ASSIGN_OR_RETURN(const bool opaque, layer_.upper.IsOpaque(name.path));
      inside.merged = !opaque;
    }
    // What lies deeper is refused with its folder.
    const bool too_deep = layer_.IsTooDeep(name.path);
    if ((Differs(change) &&
         !at_start_.IsOnlyRefreshed(on_host, change.after())) ||
        (too_deep && inside.upper)) {
      change.set_disturbed(
          at_start_.IsDisturbed(on_host, name.listed, change.before()) ||
          // Its mode differs, and either side may have changed that.
          (inside.upper && inside.lower &&
           at_start_.ChangedSinceStart(change.before())));
      inside.change = manifest_.changes_size();
      *manifest_.add_changes() = std::move(change);
    }
    if (manifest_.changes_size() > kMostChanges) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the run changed more than ", kMostChanges, " files"));
    }
    return too_deep ? absl::OkStatus() : Enter(inside);
  }

  const FilesAtStart& at_start_;
  const OpenLayer& layer_;
  const uint32_t index_;
  Manifest& manifest_;
  // The last is the next.
  std::vector<Name> pending_;
  // Modes by inode, since a file may have more names.
  absl::flat_hash_map<uint64_t, uint32_t> unlocked_;
};

}  // namespace

absl::Status FindChanges(const FilesAtStart& at_start, Layers& layers) {
  for (uint32_t i = 0; i < layers.open.size(); ++i) {
    RETURN_IF_ERROR(
        LayerScan(at_start, layers.open[i], i, layers.manifest).Run());
  }
  return absl::OkStatus();
}

}  // namespace bailiff::stage
