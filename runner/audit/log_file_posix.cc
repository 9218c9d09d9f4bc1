#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/status_macros.h"
#include "runner/audit/log_file.h"

namespace bailiff::audit {

absl::StatusOr<Handle> OpenLogAlone(const std::string& path) {
  constexpr int kFlags = O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK |
                         O_NOCTTY | O_CLOEXEC;
  ASSIGN_OR_RETURN(Handle file,
                   Handle::Adopt(open(path.c_str(), kFlags, 0600), "open"));
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  return errno == EWOULDBLOCK
             ? absl::UnavailableError("another process keeps it locked")
             : ErrnoError("lock");
}

absl::StatusOr<char> LastByte(const Handle& file) {
  char last = '\n';
  RETURN_IF_ERROR(CheckCall(
      pread(file.get(), &last, 1, lseek(file.get(), -1, SEEK_END)), "read"));
  return last;
}

void ReleaseLog(Handle file) { flock(file.get(), LOCK_UN); }

}  // namespace bailiff::audit
