#include "runner/workspace/changes/records.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/clock.h"
#include "base/fs/directory.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/git/user_commits.h"
#include "runner/workspace/changes/publish.h"

namespace bailiff::workspace {
namespace {

// A fetch changes thousands of branches, and must not read them all for each.
constexpr absl::Duration kTipsStayFresh = absl::Milliseconds(50);

absl::StatusOr<fs::File> OpenToAppend(const std::string& path) {
  const std::string name(BaseName(path));
  ASSIGN_OR_RETURN(const fs::Directory folder,
                   fs::Directory::Make(std::string(DirName(path))));
  absl::StatusOr<fs::File> file = folder.OpenFile(name, fs::Access::kAppend);
  if (!absl::IsNotFound(file.status())) return file;
  // Another process may be quicker.
  folder.MakeFile(name, 0600).IgnoreError();
  return folder.OpenFile(name, fs::Access::kAppend);
}

}  // namespace

void Records::SaveLedger() {
  if (ledger_.unsaved().empty() ||
      !MakePrivateDirectories(ledger_.folder()).ok()) {
    return;
  }
  std::erase_if(ledger_.unsaved(), [&](const auto& note) {
    return Publish(JoinPath(ledger_.folder(), note.first), {note.second, 0600},
                   fs::Overwrite::kYes)
        .ok();
  });
}

void Records::StartTipLogs() const {
  MakePrivateDirectories(JoinPath(files_.state_folder(), kTipLogs))
      .IgnoreError();
}

Records::TipLog& Records::LogAt(const std::string& path) {
  const auto [log, fresh] = logs_.try_emplace(path);
  const std::string text =
      fresh ? ReadFile(path, kLargestTipLog).value_or("") : "";
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (line.size() > 2) log->second.hashes.emplace(line.substr(2));
  }
  return log->second;
}

absl::Status Records::LogTips(const std::string& git_folder, char owner,
                              const GitRefs& tips) {
  const std::string path = TipLogOf(files_.state_folder(), git_folder);
  TipLog& log = LogAt(path);
  std::string lines;
  for (const auto& [name, hash] : tips) {
    if (log.hashes.contains(hash)) continue;
    // After a line break, in case a full disk cut the last line short.
    absl::StrAppend(&lines, "\n", std::string(1, owner), " ", hash);
  }
  if (lines.empty()) return absl::OkStatus();
  const absl::StatusOr<fs::File> file = OpenToAppend(path);
  if (!file.ok() && !Stat(std::string(DirName(path))).ok())
    return absl::OkStatus();
  RETURN_IF_ERROR(fs::About(
      path, file.ok() ? WriteAll(file->handle().get(), lines) : file.status()));
  for (const auto& [name, hash] : tips) log.hashes.insert(hash);
  return absl::OkStatus();
}

absl::Status Records::LogUsersTips(const std::string& git_folder) {
  TipLog& log = LogAt(TipLogOf(files_.state_folder(), git_folder));
  if (SteadyNow() < log.users_tips_read + kTipsStayFresh)
    return absl::OkStatus();
  RETURN_IF_ERROR(
      LogTips(git_folder, kUsersTip,
              ReadOwnBranches(git_folder, ReadGitRefs(git_folder))));
  log.users_tips_read = SteadyNow();
  return absl::OkStatus();
}

absl::Status Records::NoteChange(const ChangeRules& rules,
                                 const std::string& path, const PathRole& role,
                                 const std::optional<Content>& before,
                                 const Content& after) {
  const std::string& git = role.git_folder;
  if (role.role == Role::kBranch) {
    RETURN_IF_ERROR(LogUsersTips(git));
    GitRefs tips = ParseGitRefs(RelativeTo(path, git), after.bytes);
    // Packing a branch does not introduce it.
    for (const auto& [name, hash] :
         IsBranchName(RelativeTo(path, git)) ? GitRefs() : ReadGitRefs(git)) {
      const auto tip = tips.find(name);
      if (tip != tips.end() && tip->second == hash) tips.erase(tip);
    }
    RETURN_IF_ERROR(LogTips(git, kCommandsTip, tips));
  }
  if (role.role == Role::kConfig) {
    const ConfigChange change = rules.ChangeOfConfig(path, role, before, after);
    change.NoteRemotes(ledger_);
    // Nor does a branch become the user's by being made an upstream.
    if (change.is_main) {
      const GitRefs refs = ReadGitRefs(git);
      RETURN_IF_ERROR(LogTips(git, kUsersTip, ReadOwnBranches(git, refs)));
      RETURN_IF_ERROR(
          LogTips(git, kCommandsTip, OwnBranches(refs, after.bytes)));
    }
  }
  const bool stays_own = role.role >= Role::kPointer &&
                         role.role <= Role::kConfig &&
                         (!before || rules.IsCommandsOwn(path, *before));
  if (role.shown || stays_own) {
    ledger_.Remember(Ledger::Note::kMade, path, after.Digest());
  }
  if (role.role >= Role::kHook && before) {
    ledger_.Remember(Ledger::Note::kHad, ChangeRules::SubjectOf(path, *before));
  }
  SaveLedger();
  return absl::OkStatus();
}

absl::Status Records::NoteRemoval(const std::string& path, const PathRole& role,
                                  const Content& content) {
  if (role.role == Role::kBranch) return LogUsersTips(role.git_folder);
  if (role.role >= Role::kSettings && content.type != FileType::kDirectory) {
    ledger_.Remember(Ledger::Note::kHad, ChangeRules::SubjectOf(path, content));
    SaveLedger();
  }
  return absl::OkStatus();
}

Handle OpenChangeLock(const FileAccess& files) {
  // Workspaces share 256 of them, so that none has to be cleaned up.
  const absl::StatusOr<fs::File> lock =
      OpenToAppend(absl::StrCat(files.state_folder(), "/locks/",
                                BaseName(files.records_folder()).substr(0, 2)));
  return lock.ok() ? Handle::Duplicate(lock->handle().get()).value_or(Handle())
                   : Handle();
}

}  // namespace bailiff::workspace
