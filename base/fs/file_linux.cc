#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/fs/file.h"
#include "base/fs/linux_calls.h"
#include "base/status_macros.h"

namespace bailiff::fs {

absl::StatusOr<Metadata> File::Inspect() const {
  struct stat info{};
  RETURN_IF_ERROR(Checked(fstat(handle_.get(), &info)));
  return ToMetadata(info);
}

absl::StatusOr<size_t> File::ReadAt(uint64_t offset,
                                    std::span<char> buffer) const {
  size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(handle_.get(), buffer.data() + filled, buffer.size() - filled,
              static_cast<off_t>(offset + filled)));
    if (count < 0) return LastError();
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

absl::Status File::WriteAt(uint64_t offset, absl::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(pwrite(
        handle_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (count < 0) return LastError();
    bytes.remove_prefix(count);
    offset += count;
  }
  return absl::OkStatus();
}

absl::Status File::Resize(uint64_t size) const {
  return Checked(ftruncate(handle_.get(), static_cast<off_t>(size)));
}

absl::Status File::Sync() const { return Checked(fsync(handle_.get())); }

bool File::ShareContentOf(const File& other) const {
  return ioctl(handle_.get(), FICLONE, other.handle_.get()) == 0;
}

absl::Status File::SetMode(uint32_t mode) const {
  return CheckedModeChange(fchmod(handle_.get(), mode));
}

absl::Status File::SetTimes(const Metadata& like) const {
  return Checked(futimens(handle_.get(), TimesOf(like).data()));
}

absl::Status File::TakePermissionsOf(const File& other) const {
  constexpr char kAccessList[] = "system.posix_acl_access";
  struct stat old{};
  RETURN_IF_ERROR(Checked(fstat(other.handle_.get(), &old)));
  // As after any write, the set-id bits go.
  mode_t mode = old.st_mode & 0777;
  // Another group must not inherit what the old one was allowed.
  if (fchown(handle_.get(), -1, old.st_gid) < 0) mode &= ~070 | mode << 3;
  char list[4096];
  const ssize_t size =
      fgetxattr(other.handle_.get(), kAccessList, list, sizeof list);
  if (size > 0) {
    RETURN_IF_ERROR(
        Checked(fsetxattr(handle_.get(), kAccessList, list, size, 0)));
  } else {
    fremovexattr(handle_.get(), kAccessList);
  }
  return SetMode(mode);
}

bool File::TryLock() const {
  return flock(handle_.get(), LOCK_EX | LOCK_NB) == 0;
}

}  // namespace bailiff::fs
