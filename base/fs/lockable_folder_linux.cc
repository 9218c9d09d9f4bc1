#include <sys/file.h>
#include <unistd.h>

#include "base/fs/lockable_folder.h"
#include "base/status_macros.h"

namespace bailiff::fs {
namespace {

int LockOperation(Lock kind) {
  return kind == Lock::kShared ? LOCK_SH : LOCK_EX;
}

}  // namespace

absl::StatusOr<LockableFolder> LockableFolder::Open(
    const std::string& real_path) {
  ASSIGN_OR_RETURN(const Directory folder,
                   About(real_path, Directory::Open(real_path)));
  ASSIGN_OR_RETURN(Handle handle, About(real_path, folder.OpenForListing()));
  return LockableFolder(std::move(handle), real_path);
}

// Closing is not enough: a process that the host is starting may have a copy.
LockableFolder::~LockableFolder() {
  if (handle().valid()) flock(handle().get(), LOCK_UN);
}

bool LockableFolder::TryLock(Lock kind) const {
  return flock(handle().get(), LockOperation(kind) | LOCK_NB) == 0;
}

absl::Status LockableFolder::AwaitLock(Lock kind) const {
  return CheckCall(
      TEMP_FAILURE_RETRY(flock(handle().get(), LockOperation(kind))), "lock ",
      path_);
}

}  // namespace bailiff::fs
