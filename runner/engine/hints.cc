#include "runner/engine/hints.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/utf8.h"
#include "policy/files/file_view.h"
#include "policy/files/git/git_config.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/name_rules.h"
#include "policy/files/trail.h"
#include "runner/engine/missed_paths.h"
#include "runner/workspace/changes/file_violation.h"

namespace bailiff {
namespace {

constexpr size_t kTailBytes = 4096;
constexpr size_t kMostAlternates = 8;

bool HasAny(absl::string_view text,
            std::initializer_list<absl::string_view> marks) {
  return std::ranges::any_of(marks, [&](absl::string_view mark) {
    return absl::StrContains(text, mark);
  });
}

class Hinting {
 public:
  Hinting(const FileAccess& files, v1::RunResult& result)
      : files_(files), result_(result) {}

  void ForLine(absl::string_view line) {
    if (HasAny(line, {"Read-only file system", "read-only file system", "EROFS",
                      "resource busy", "EBUSY"})) {
      ForRefusedWrite(line);
    }
    if (files_.signing_client().empty() &&
        HasAny(line, {"gpg failed to sign", "failed to write commit object",
                      "unable to sign the tag", "Couldn't load public key"})) {
      Add("your git settings ask for a signature, and keys are out of sight. "
          "To have it made outside the sandbox, add: git { sign_commits: true "
          "}");
    }
    if (HasAny(line,
               {"clean filter '", "smudge filter ", "external filter '"})) {
      Add("a git filter failed. If its program or its key is out of sight, "
          "add it with: files { read: \"PATH\" }");
    }
    if (HasAny(line, {kUngrantedStorage})) {
      Add("git's lfs.storage is out of sight. To allow it, add it with: "
          "files { write: \"PATH\" }");
    }
  }

  // What a repository names is only ever suggested: commands can write it.
  void ForRepository() {
    const std::string& top = files_.enclosing_repository();
    const std::optional<Trail> git =
        GitFolderOf(top.empty() ? files_.workspace() : top);
    if (!git) {
      if (const auto around =
              EnclosingWorkTree(files_.workspace(), files_.home())) {
        Add("the repository around the workspace is out of sight. To work in "
            "it, use: --workspace ",
            PathForUser(*around));
      }
      return;
    }
    const std::string common = CommonGitFolder(git->end);
    if (IsGitFolder(git->end) && !files_.Reach(common).ok()) {
      return Add(
          "the repository's git folder is out of sight. To allow it, add: ",
          SpellSetting("write", PathForUser(common)));
    }
    std::vector<std::string> stores = {JoinPath(common, "objects")};
    for (size_t i = 0; i < std::min(stores.size(), kMostAlternates); ++i) {
      const std::string store = stores[i];
      if (!files_.Reach(store).ok()) {
        Add("the repository borrows objects that are out of sight. To allow "
            "it, add: ",
            SpellSetting("read", PathForUser(store)));
      }
      const std::string list =
          ReadFile(JoinPath(store, "info/alternates"), kTailBytes).value_or("");
      for (const absl::string_view line : absl::StrSplit(list, '\n')) {
        const std::string other = FollowTrail(line, store).end;
        if (!line.empty() && BaseName(other) == "objects" &&
            IsGitFolder(std::string(DirName(other)))) {
          stores.push_back(other);
        }
      }
    }
  }

  // Git LFS fails to install its hooks without a word.
  void ForLfs() {
    const std::string git = JoinPath(files_.workspace(), ".git");
    const auto stored = ListDirectory(JoinPath(git, "lfs/objects"));
    if (!stored.ok() || stored->empty() ||
        Stat(JoinPath(git, "hooks/pre-push")).ok()) {
      return;
    }
    const GitConfig config =
        ReadGitConfig(JoinPath(git, "config")).value_or(GitConfig());
    if (std::ranges::none_of(config.settings, [](const GitSetting& setting) {
          return setting.Is("core", "hookspath");
        })) {
      Add("Git LFS has no hook here, so a push would leave out its files. "
          "Run this outside: git lfs update");
    }
  }

  void Add(const auto&... words) {
    std::string note = ToValidUtf8(absl::StrCat(words...));
    if (std::ranges::count(result_.notes(), note) == 0) {
      result_.add_notes(std::move(note));
    }
  }

 private:
  void ForRefusedWrite(absl::string_view line) {
    const FileView& view = files_.view();
    for (const std::string& name : view.layout().sealed) {
      if (!HasAny(line, {CleanPath(JoinPath(files_.home(), name))})) continue;
      return Add(
          "the settings in the private home cannot be changed, since "
          "later commands would obey them. Set them for the project or "
          "for one command");
    }
    if (HasAny(line, {"resource busy", "EBUSY"})) return;
    if (const std::string& top = files_.enclosing_repository(); !top.empty()) {
      return Add(
          "the repository is read-only outside the workspace. To change "
          "all of it, use: --workspace ",
          top);
    }
    const bool beside = std::ranges::any_of(
        view.closed_passages(), [&](const std::string& passage) {
          return HasAny(line, {passage}) &&
                 !HasAny(line, {files_.workspace() + "/"});
        });
    if (beside || HasAny(line, {"../"})) {
      Add("the folders around the workspace are read-only. To write there, "
          "use a wider --workspace, or add: ",
          SpellSetting("write", DirName(files_.workspace())));
    }
  }

  const FileAccess& files_;
  v1::RunResult& result_;
};

void ExplainOpened(const FileAccess& files, v1::Violation& violation) {
  const std::string path = violation.subject();
  violation = workspace::FileViolation(
      path, workspace::StandInMessage(files, path),
      SpellSetting("read", RelativeTo(path, files.workspace())), "");
}

}  // namespace

void Hints::Observe(v1::Stream stream, absl::string_view bytes) {
  std::string& tail = tails_[stream == v1::STDERR ? 1 : 0];
  absl::StrAppend(
      &tail, bytes.substr(bytes.size() - std::min(bytes.size(), kTailBytes)));
  if (tail.size() > 2 * kTailBytes) tail.erase(0, tail.size() - kTailBytes);
}

std::string Hints::Complaints(const v1::RunResult& result) const {
  // What a command that succeeds puts on stdout is data.
  const bool failed = !result.has_exit_code() || result.exit_code() != 0;
  return absl::StrCat(failed ? tails_[0] : "", "\n", tails_[1]);
}

void Hints::AddTo(const FileAccess& files, const MaskSet& masks,
                  v1::RunResult& result) const {
  for (v1::Violation& violation : *result.mutable_violations()) {
    if (violation.kind() == v1::Violation::FILE)
      ExplainOpened(files, violation);
  }
  const bool failed = !result.has_exit_code() || result.exit_code() != 0;
  const std::string text = Complaints(result);
  for (v1::Violation& violation : ExplainMissed(files, missed_, text, result)) {
    *result.add_violations() = std::move(violation);
  }
  Hinting hinting(files, result);
  for (const absl::string_view line :
       absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    hinting.ForLine(line);
  }
  // The last two are what git's messages hold in every language.
  if (HasAny(text,
             {"not a git repository", "alternate object", "bad object",
              "objects/info/alternates", "GIT_DISCOVERY_ACROSS_FILESYSTEM"})) {
    hinting.ForRepository();
  }
  const bool used_git = std::ranges::any_of(
      result.plan().steps(),
      [](const v1::Step& step) { return BaseName(step.program()) == "git"; });
  if (used_git) hinting.ForLfs();
  for (const internal::Mask& mask : masks.masks) {
    if (!used_git || !mask.has_likeness() || mask.stand_in_line().empty())
      continue;
    const absl::string_view name = RelativeTo(mask.path(), files.workspace());
    hinting.Add(name,
                " is hidden since it was changed, so git here takes it "
                "for unchanged. To commit it, add: ",
                SpellSetting("read", name));
  }
  for (const std::string& why : masks.unhonoured) {
    if (HasAny(text, {kCommitRefusal}))
      hinting.Add("git makes no commit: ", why);
  }
  for (const auto& [folder, python] : files.stranded_pythons()) {
    if (!failed || !HasAny(text, {BaseName(folder)})) continue;
    hinting.Add("the Python of ", BaseName(folder),
                " is out of sight, so that folder is kept from being changed. "
                "To allow it, add: ",
                SpellSetting("read", DirName(DirName(python))));
  }
}

}  // namespace bailiff
