#include "sandbox/linux/launcher_file.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <functional>
#include <map>

#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/fs/directory.h"
#include "base/fs/new_file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "sandbox/sandbox.h"

namespace bailiff {
namespace {

// Its first page has the build's id. The name proves nothing.
std::string StoredName() { return Sha256(LauncherImage().substr(0, 4096)); }

absl::StatusOr<Handle> CopyIntoMemory() {
  constexpr char kName[] = "bailiff-launcher";
  constexpr unsigned kExecutable = 0x10;  // MFD_EXEC, from Linux 6.3.
  Handle file(memfd_create(kName, MFD_CLOEXEC | kExecutable));
  if (!file.valid() && errno == EINVAL) {
    file = Handle(memfd_create(kName, MFD_CLOEXEC));
  }
  if (!file.valid()) return ErrnoError("make a memory file for the launcher");
  RETURN_IF_ERROR(WriteAll(file.get(), LauncherImage()));
  return file;
}

// It runs outside the sandbox, so nobody else may be able to change it.
bool HoldsLauncher(const Handle& file) {
  const absl::StatusOr<FileInfo> info = Stat(file);
  absl::string_view rest = LauncherImage();
  if (!info.ok() || info->owner != geteuid() || info->size != rest.size() ||
      (info->permissions & (S_IWGRP | S_IWOTH)) != 0) {
    return false;
  }
  for (char bytes[32 << 10]; !rest.empty();) {
    const size_t count = ReadSome(file.get(), bytes).value_or(0);
    if (count == 0 || rest.substr(0, count) != absl::string_view(bytes, count))
      return false;
    rest.remove_prefix(count);
  }
  return true;
}

// Several releases can be in use at once, so the latest few stay.
void RemoveOldLaunchers(const std::string& folder) {
  constexpr int kOthersKept = 2;
  const std::string own = StoredName();
  std::multimap<int64_t, std::string, std::greater<>> newest_first;
  for (const DirectoryEntry& entry :
       ListDirectory(folder).value_or(std::vector<DirectoryEntry>())) {
    if (entry.name == own || entry.name.size() != own.size()) continue;
    const std::string path = JoinPath(folder, entry.name);
    newest_first.emplace(Stat(path).value_or(FileInfo()).changed_ns, path);
  }
  int seen = 0;
  for (const auto& [changed_ns, path] : newest_first) {
    if (++seen > kOthersKept) unlink(path.c_str());
  }
}

absl::Status StoreLauncher(const std::string& folder) {
  RETURN_IF_ERROR(MakePrivateDirectories(folder));
  // On a disk that is nearly full, checkpoints and logs need the room more.
  constexpr uint64_t kLeastFreeBytes = 256 << 20;
  struct statvfs disk{};
  RETURN_IF_ERROR(CheckCall(statvfs(folder.c_str(), &disk), folder));
  if (disk.f_bavail * disk.f_frsize < kLeastFreeBytes) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string real, RealPath(folder));
  ASSIGN_OR_RETURN(const fs::Directory store, fs::Directory::Open(real));
  ASSIGN_OR_RETURN(fs::NewFile draft, fs::NewFile::Create(store, 0500));
  RETURN_IF_ERROR(draft.file().WriteAt(0, LauncherImage()));
  RemoveOldLaunchers(real);
  return draft.Publish(StoredName(), fs::Overwrite::kYes, fs::Durable::kNo);
}

}  // namespace

absl::StatusOr<Handle> OpenLauncherFile(const std::string& folder) {
  if (folder.empty()) return CopyIntoMemory();
  absl::StatusOr<Handle> stored =
      OpenRegularFile(JoinPath(folder, StoredName()));
  if (stored.ok() && HoldsLauncher(*stored)) return stored;
  StoreLauncher(folder).IgnoreError();
  return CopyIntoMemory();
}

}  // namespace bailiff
