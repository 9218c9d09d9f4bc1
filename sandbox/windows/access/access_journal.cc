#include "sandbox/windows/access/access_journal.h"

// After <windows.h>.
#include <userenv.h>

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/windows/access/security.h"

namespace bailiff::win32 {
namespace {

// The format's version is in the name, so that another's files are left alone.
// Each line is an entry, a tab and a path. No path holds a tab or a line end.
constexpr char kJournalSuffix[] = ".journal-1";
constexpr size_t kMaxJournalBytes = size_t{256} << 20;

AccessEntries ParseJournal(absl::string_view text) {
  // What a crash cut short was never applied.
  text = text.substr(0, text.rfind('\n') + 1);
  AccessEntries entries;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const std::pair<std::string, std::string> fields =
        absl::StrSplit(line, '\t');
    if (IsAbsolute(fields.second)) entries[fields.second].insert(fields.first);
  }
  return entries;
}

void Merge(const AccessEntries& more, AccessEntries& entries) {
  for (const auto& [path, aces] : more) {
    entries[path].insert(aces.begin(), aces.end());
  }
}

AccessEntries Without(const AccessEntries& entries, const AccessEntries& less) {
  AccessEntries rest;
  for (const auto& [path, aces] : entries) {
    const auto other = less.find(path);
    for (const std::string& ace : aces) {
      if (other == less.end() || !other->second.contains(ace)) {
        rest[path].insert(ace);
      }
    }
  }
  return rest;
}

absl::Status AboutAccessTo(const std::string& path, const absl::Status& why) {
  return absl::Status(why.code(),
                      absl::StrCat("set what commands may do to ",
                                   ToWindowsPath(path), ": ", why.message()));
}

}  // namespace

absl::StatusOr<std::string> AccessJournal::UsualFolder() {
  HANDLE raw = nullptr;
  RETURN_IF_ERROR(
      Check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw),
            "open this process's token"));
  const Handle token = Own(raw);
  wchar_t name[MAX_PATH];
  DWORD size = MAX_PATH;
  RETURN_IF_ERROR(Check(GetUserProfileDirectoryW(raw, name, &size),
                        "find the user's profile"));
  ASSIGN_OR_RETURN(const std::string profile, FromWindowsPath(Narrow(name)));
  return JoinPath(profile, "AppData/Local/bailiff/access");
}

AccessJournal::~AccessJournal() {
  if (!file_.valid()) return;
  // What cannot be undone now stays listed, as after a crash.
  const absl::StatusOr<Handle> lock = LockFolder();
  file_.Close();
  if (lock.ok()) UndoAbandoned().IgnoreError();
}

absl::Status AccessJournal::Hold(const AccessEntries& entries) {
  const std::lock_guard guard(mutex_);
  if (Without(entries, settled_).empty()) {
    // A file that was replaced has lost its entries.
    ASSIGN_OR_RETURN(const AccessEntries lost, FindMissing(entries));
    if (lost.empty()) return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const Handle lock, LockFolder());
  ASSIGN_OR_RETURN(const AccessEntries listed, UndoAbandoned());
  ASSIGN_OR_RETURN(const AccessEntries missing, FindMissing(entries));
  // What is there and in no journal is the user's own, and has to stay.
  const AccessEntries users_own = Without(Without(entries, missing), listed);
  RETURN_IF_ERROR(Record(Without(entries, users_own)));
  for (const auto& [path, set] : missing) {
    const Aces aces(set.begin(), set.end());
    const absl::Status added = lists_->Add(path, aces);
    if (added.ok() || absl::IsNotFound(added)) continue;
    // A folder that is half done must not pass for a finished one.
    lists_->Remove(path, aces).IgnoreError();
    return AboutAccessTo(path, added);
  }
  Merge(entries, settled_);
  return absl::OkStatus();
}

absl::StatusOr<Handle> AccessJournal::LockFolder() const {
  ASSIGN_OR_RETURN(const std::string user, UserSid());
  RETURN_IF_ERROR(MakePrivateDirectories(std::string(DirName(folder_))));
  // A command that could read these files could lock them.
  const absl::Status made = MakeFolder(
      folder_,
      absl::StrCat("D:P(A;OICI;FA;;;", user, ")S:(ML;OICI;NWNR;;;ME)"));
  if (!absl::IsAlreadyExists(made)) RETURN_IF_ERROR(made);
  ASSIGN_OR_RETURN(Handle lock,
                   Open(JoinPath(folder_, "lock"), GENERIC_WRITE, OPEN_ALWAYS));
  OVERLAPPED start{};
  RETURN_IF_ERROR(
      Check(LockFileEx(Raw(lock), LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &start),
            "lock the journals of access entries"));
  return lock;
}

absl::StatusOr<AccessEntries> AccessJournal::FindMissing(
    const AccessEntries& entries) const {
  AccessEntries missing;
  for (const auto& [path, aces] : entries) {
    const absl::StatusOr<Aces> some =
        lists_->Missing(path, {aces.begin(), aces.end()});
    if (absl::IsNotFound(some.status())) continue;
    if (!some.ok()) return AboutAccessTo(path, some.status());
    if (!some->empty()) missing[path].insert(some->begin(), some->end());
  }
  return missing;
}

absl::StatusOr<AccessEntries> AccessJournal::UndoAbandoned() const {
  ASSIGN_OR_RETURN(const auto files, ListDirectory(folder_));
  AccessEntries listed;
  std::vector<std::pair<std::string, AccessEntries>> abandoned;
  for (const DirectoryEntry& file : files) {
    if (!absl::EndsWith(file.name, kJournalSuffix)) continue;
    const std::string path = JoinPath(folder_, file.name);
    // A journal that lives lets nobody else write.
    const bool lives = !Open(path, GENERIC_WRITE).ok();
    const absl::StatusOr<std::string> text = ReadFile(path, kMaxJournalBytes);
    if (absl::IsNotFound(text.status())) continue;
    RETURN_IF_ERROR(text.status());
    if (lives) {
      Merge(ParseJournal(*text), listed);
    } else {
      abandoned.emplace_back(path, ParseJournal(*text));
    }
  }
  AccessEntries stuck;
  for (const auto& [journal, entries] : abandoned) {
    bool undone = true;
    for (const auto& [path, aces] : Without(entries, listed)) {
      // Even if they seem gone: a crash may have left them further down.
      const absl::Status removed =
          lists_->Remove(path, {aces.begin(), aces.end()});
      undone &= removed.ok() || absl::IsNotFound(removed);
    }
    if (undone) {
      DeleteFileW(SystemPath(journal).value_or(L"").c_str());
    } else {
      Merge(entries, stuck);
    }
  }
  Merge(stuck, listed);
  return listed;
}

absl::Status AccessJournal::Record(const AccessEntries& entries) {
  if (!file_.valid()) {
    ASSIGN_OR_RETURN(const std::string name, RandomName());
    ASSIGN_OR_RETURN(const std::wstring path,
                     SystemPath(JoinPath(folder_, name + kJournalSuffix)));
    ASSIGN_OR_RETURN(
        file_, Adopt(CreateFileW(path.c_str(), GENERIC_WRITE, FILE_SHARE_READ,
                                 nullptr, CREATE_NEW, 0, nullptr),
                     "make a journal of access entries"));
  }
  // The first line end sets these apart from what a failed write left.
  std::string lines = "\n";
  for (const auto& [path, aces] : Without(entries, recorded_)) {
    for (const std::string& ace : aces) {
      absl::StrAppend(&lines, ace, "\t", path, "\n");
    }
  }
  RETURN_IF_ERROR(WriteAll(file_.get(), lines));
  RETURN_IF_ERROR(Check(FlushFileBuffers(Raw(file_)),
                        "write the journal of access entries"));
  Merge(entries, recorded_);
  return absl::OkStatus();
}

}  // namespace bailiff::win32
