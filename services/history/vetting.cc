#include "services/history/vetting.h"

#include <deque>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "policy/files/trail.h"

namespace bailiff::checkpoint {
namespace {

// While this lasts, the owner can search a folder and all that it holds.
class UnlockedTree {
 public:
  UnlockedTree(const fs::Directory& parent, const std::string& name) {
    Visit(parent, name, 0);
  }

 private:
  void Visit(const fs::Directory& parent, const std::string& name, int depth) {
    constexpr int kDeepestUnlocked = 100;
    absl::StatusOr<fs::Directory> opened = parent.OpenDirectory(name);
    if (!opened.ok() || depth > kDeepestUnlocked) return;
    const fs::Directory* folder = &*opened;
    if ((Stat(folder->handle()).value_or(FileInfo()).permissions & 0500) !=
        0500) {
      folder = &shut_.emplace_back(*std::move(opened));
      unlocked_.emplace_back(*folder);
    }
    for (const fs::ListedEntry& entry :
         folder->List().value_or(std::vector<fs::ListedEntry>())) {
      if (entry.type == FileType::kDirectory)
        Visit(*folder, entry.name, depth + 1);
    }
  }

  std::deque<fs::Directory> shut_;
  std::deque<fs::Unlocked> unlocked_;
};

}  // namespace

std::string Vetting::InWords(
    const workspace::Regrouping::Verdict& obstacle) const {
  if (!obstacle) return "";
  return absl::StrCat("of ", ListedPath(files_, obstacle->path), ": ",
                      obstacle->why);
}

std::string Vetting::RefusalAt(const std::string& path) const {
  if (path.empty()) return "";
  if (!files_.MayBeWritten(path)) {
    return "this policy does not grant writing there";
  }
  const PathRole role = judge_.RoleAt(path);
  // What a command made under such a name is hidden once it has been replaced.
  return role.hidden() && role.name.hidden_by_default
             ? ""
             : rules_.OfAnyChange(role).why;
}

std::string Vetting::RefusalOfMove(const Passage& way,
                                   const PlannedTree::Seen& seen) {
  if (IsFolder(seen.state)) {
    if (seen.real.empty()) return "";
    std::string why = "it cannot be looked at";
    At(seen.real, [&](const fs::Directory& parent, const std::string& name) {
      const UnlockedTree unlocked(parent, name);
      workspace::Regrouping regrouping = judge_.Regroup(rules_);
      why = InWords(regrouping.OfMove(seen.real, false, way.to_path(), false));
      if (why.empty()) regroupings_.push_back(std::move(regrouping));
      return absl::OkStatus();
    }).IgnoreError();
    return why;
  }
  if (!way.from_path().empty()) {
    const PathRole role = judge_.RoleAt(way.from_path());
    if (role.hidden() || role.shown) {
      return "it would no longer be hidden at its other place";
    }
  }
  if (way.to_path().empty()) return "";
  const PathRole role = RoleAt(way.to_path());
  if (IsGuarded(role)) return "its other name is protected by now";
  return role.role == Role::kHead ? RefusalToPut(way, role) : "";
}

std::string Vetting::RefusalToPut(const Passage& way, const PathRole& role) {
  const std::string& path = way.to_path();
  const std::string folder(DirName(path));
  workspace::Regrouping regrouping = judge_.Regroup(rules_);
  workspace::Regrouping::Verdict obstacle;
  if (role.role == Role::kHead && !HasHead(folder)) {
    obstacle = regrouping.OfNewGitFolder(folder);
  } else if (IsGuarded(role)) {
    const std::string slot = way.to_slot();
    const absl::StatusOr<std::optional<Content>> read = ReadContent(slot);
    if (!read.ok() || !*read) return "what is kept of it cannot be judged";
    Content content = **read;
    content.mode = way.to().mode() & 0777;
    if (HasOtherNames(Inspect(slot).value_or(State())) || way.in_place) {
      return "it is protected, and has another name that is not";
    }
    const ChangeRuling ruling =
        way.to().guarded()
            ? ChangeRuling()
            : rules_.OfContent(path, role, std::nullopt, content);
    if (!ruling.done()) return ruling.why;
    if (content.type == FileType::kSymlink) {
      obstacle =
          regrouping.OfNewReference(FollowTrail(content.bytes, folder).end);
    } else if (role.role == Role::kPointer || role.role == Role::kCommonDir) {
      const std::string target = ChangeRules::TargetOfPointer(path, content);
      if (!target.empty()) obstacle = regrouping.OfNewGitFolder(target);
    }
  }
  if (!obstacle) regroupings_.push_back(std::move(regrouping));
  return InWords(obstacle);
}

std::string Vetting::Judge(const Passage& way, const PlannedTree& tree) {
  std::string why = RefusalAt(way.from_path());
  if (why.empty()) why = RefusalAt(way.to_path());
  if (why.empty() && (way.item.moved() || way.item.set_aside())) {
    why = RefusalOfMove(way, tree.Look(way.source()));
  }
  if (!why.empty() || way.to_path().empty() || IsFolder(way.to()) ||
      (way.is_one_file() && !way.item.rewritten())) {
    return why;
  }
  const PathRole role = judge_.RoleAt(way.to_path());
  // A symlink that only passes for a git folder has to leave before this comes.
  const bool mistaken =
      role.is_gits() && BaseName(role.git_folder) != ".git" &&
      StatNoFollow(role.git_folder).value_or(FileInfo()).type ==
          FileType::kSymlink;
  return role.role == Role::kOrdinary || mistaken ? ""
                                                  : RefusalToPut(way, role);
}

// The rules take a folder that a command has shut for the worst that it could
// be.
std::string Vetting::RefusalOf(const Passage& way, const PlannedTree& tree) {
  std::string why = Judge(way, tree);
  if (why.empty()) return why;
  const std::string real = tree.Look(way.source()).real;
  const UnlockedWay source(DirName(real.empty() ? way.target() : real));
  const UnlockedWay target(DirName(way.target()));
  return Judge(way, tree);
}

// Only the last of a command's versions is remembered as its own.
void Vetting::Prepare(const Passage& way) {
  if (!way.puts() || !way.to().shown()) return;
  if (const auto content = ReadContent(way.to_slot()).value_or(std::nullopt)) {
    judge_.NoteShown(way.to_path(), *content);
  }
}

absl::Status Vetting::Prepare() {
  for (workspace::Regrouping& regrouping : regroupings_) {
    RETURN_IF_ERROR(regrouping.Prepare());
  }
  return absl::OkStatus();
}

}  // namespace bailiff::checkpoint
