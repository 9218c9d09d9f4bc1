#include <arpa/inet.h>
#include <sys/stat.h>

#include <cstring>
#include <ctime>

#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/trail.h"
#include "runner/workspace/changes/index_marks.h"
#include "runner/workspace/changes/publish.h"

namespace bailiff::workspace {
namespace {

constexpr size_t kLargestMarkedIndex = size_t{256} << 20;
// An entry has ten numbers from stat, the object, and then its flags.
constexpr size_t kStatFields = 10;
constexpr size_t kModeField = 6;
constexpr char kAssumeUnchanged = '\x80';

// An entry that has a file's own stat seems unchanged until the user edits the
// file. Git looks past that at a file as young as its index, and needs the flag
// there and for a missing one.
void Mark(const GitIndexEntry& entry, char* fields, const std::string& path) {
  struct stat file{};
  const bool exists = lstat(path.c_str(), &file) == 0;
  const int64_t values[kStatFields] = {file.st_ctim.tv_sec,
                                       file.st_ctim.tv_nsec,
                                       file.st_mtim.tv_sec,
                                       file.st_mtim.tv_nsec,
                                       static_cast<int64_t>(file.st_dev),
                                       static_cast<int64_t>(file.st_ino),
                                       entry.mode,
                                       file.st_uid,
                                       file.st_gid,
                                       file.st_size};
  for (size_t i = 0; i < kStatFields; ++i) {
    const uint32_t stored = htonl(static_cast<uint32_t>(values[i]));
    std::memcpy(fields + i * sizeof stored, &stored, sizeof stored);
  }
  if (!exists || file.st_size == 0 || file.st_mtim.tv_sec + 2 > time(nullptr) ||
      ((file.st_mode ^ entry.mode) & (S_IFMT | S_IXUSR)) != 0) {
    fields[kStatFields * 4 + entry.object.size()] |= kAssumeUnchanged;
  }
}

void Unmark(const GitIndexEntry& entry, char* fields) {
  for (size_t i = 0; i < kStatFields; ++i) {
    if (i != kModeField) std::memset(fields + i * 4, 0, 4);
  }
  fields[kStatFields * 4 + entry.object.size()] &= ~kAssumeUnchanged;
}

// An entry without a path replaces one of a split index.
bool IsEntryOf(const GitRepository& repository, const GitIndexEntry& entry,
               const std::string& path, const Content& held) {
  return (entry.path.empty() ||
          entry.path == RelativeTo(path, repository.work_tree())) &&
         entry.stage == 0 && repository.IsBlob(held.bytes, entry.object);
}

// Writes it only if an entry was edited.
absl::Status EditIndex(
    const GitRepository& repository, const std::string& index,
    absl::FunctionRef<bool(const GitIndexEntry&, char*)> edit) {
  ASSIGN_OR_RETURN(std::string bytes,
                   ReadUnlinkedFile(index, kLargestMarkedIndex));
  ASSIGN_OR_RETURN(const FileInfo info, StatNoFollow(index));
  bool edited = false;
  RETURN_IF_ERROR(EditGitIndex(bytes, repository.hash_size(),
                               [&](const GitIndexEntry& entry, char* fields) {
                                 edited |= edit(entry, fields);
                               }));
  if (!edited) return absl::OkStatus();
  // Git goes by an index's age to know which of its entries it can trust.
  struct stat old{};
  lstat(index.c_str(), &old);
  return Publish(index,
                 {std::move(bytes), info.permissions & 0777, FileType::kRegular,
                  absl::TimeFromTimespec(old.st_mtim)},
                 fs::Overwrite::kYes);
}

}  // namespace

absl::Status MarkHeld(const GitRepository& repository, const std::string& index,
                      const std::map<std::string, Content>& held) {
  return EditIndex(
      repository, index, [&](const GitIndexEntry& entry, char* fields) {
        const std::string named = JoinPath(repository.work_tree(), entry.path);
        const auto [first, end] = entry.path.empty()
                                      ? std::pair(held.begin(), held.end())
                                      : held.equal_range(named);
        for (auto one = first; one != end; ++one) {
          if (!IsEntryOf(repository, entry, one->first, one->second)) continue;
          Mark(entry, fields, one->first);
          return true;
        }
        return false;
      });
}

absl::Status UnmarkHeld(const GitRepository& repository,
                        const std::string& path, const Content& held) {
  const std::string index = JoinPath(repository.git_folder(), "index");
  if (!StatNoFollow(index).ok()) return absl::OkStatus();
  const std::string lock = index + ".lock";
  const absl::Status locked = Publish(lock, {.mode = 0600}, fs::Overwrite::kNo);
  if (absl::IsAlreadyExists(locked)) {
    return absl::UnavailableError(lock + " exists: is git running?");
  }
  RETURN_IF_ERROR(fs::About(lock, locked));
  absl::Status status = EditIndex(
      repository, index, [&](const GitIndexEntry& entry, char* fields) {
        if (!IsEntryOf(repository, entry, path, held)) return false;
        Unmark(entry, fields);
        return true;
      });
  status.Update(Unpublish(lock));
  return fs::About(index, status);
}

}  // namespace bailiff::workspace
