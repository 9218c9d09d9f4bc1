#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "services/jobs/live/private_files.h"

namespace bailiff::jobs {

absl::Status EnsurePrivateFolder(const std::string& path) {
  RETURN_IF_ERROR(MakePrivateDirectories(path));
  ASSIGN_OR_RETURN(
      const Handle folder,
      Handle::Adopt(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                    path));
  struct stat info{};
  RETURN_IF_ERROR(CheckCall(fstat(folder.get(), &info), path));
  if (info.st_uid != geteuid()) {
    return absl::PermissionDeniedError(
        absl::StrCat(path, " belongs to another user"));
  }
  if ((info.st_mode & 077) == 0) return absl::OkStatus();
  return CheckCall(fchmod(folder.get(), 0700), "make ", path, " private");
}

absl::Status EnsureFile(const std::string& path) {
  if (mknod(path.c_str(), S_IFREG | 0600, 0) == 0 || errno == EEXIST) {
    return absl::OkStatus();
  }
  return ErrnoError("make ", path);
}

absl::StatusOr<Handle> OpenForWriting(const std::string& path) {
  return Handle::Adopt(
      open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600),
      path);
}

absl::Status Flush(const Handle& file) {
  return CheckCall(fsync(file.get()), "write to the disk");
}

absl::Status ReplaceFile(const std::string& path, const std::string& draft,
                         absl::string_view content, Replacement how) {
  ASSIGN_OR_RETURN(Handle file, OpenForWriting(draft));
  RETURN_IF_ERROR(WriteAll(file.get(), content));
  RETURN_IF_ERROR(CheckCall(ftruncate(file.get(), content.size()), draft));
  if (how.durable) RETURN_IF_ERROR(Flush(file));
  RETURN_IF_ERROR(CheckCall(rename(draft.c_str(), path.c_str()), path));
  if (!how.durable) return absl::OkStatus();
  const std::string parent(DirName(path));
  ASSIGN_OR_RETURN(
      const Handle folder,
      Handle::Adopt(open(parent.c_str(), O_RDONLY | O_CLOEXEC), parent));
  return Flush(folder);
}

absl::Status SeekTo(const Handle& file, uint64_t offset) {
  return CheckCall(lseek(file.get(), offset, SEEK_SET), "seek");
}

absl::Status RemoveFile(const std::string& path) {
  if (unlink(path.c_str()) == 0 || errno == ENOENT) return absl::OkStatus();
  return ErrnoError("remove ", path);
}

}  // namespace bailiff::jobs
