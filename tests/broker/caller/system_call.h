#ifndef BAILIFF_TESTS_BROKER_CALLER_SYSTEM_CALL_H_
#define BAILIFF_TESTS_BROKER_CALLER_SYSTEM_CALL_H_

// SYSTEM_CALL(name, ...) goes straight to the kernel, since libc would look at
// the arguments. A call that arm64 lacks becomes the one that replaces it.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utime.h>

#include <cstdint>

#define SYSTEM_CALL(name, ...) \
  ::bailiff::caller::SystemCall<SYS_##name>(__VA_ARGS__)

namespace bailiff::caller {

#ifdef __aarch64__
enum OldCall {
  SYS_chmod = -100,
  SYS_chown,
  SYS_creat,
  SYS_futimesat,
  SYS_lchown,
  SYS_link,
  SYS_mkdir,
  SYS_mknod,
  SYS_open,
  SYS_rename,
  SYS_rmdir,
  SYS_symlink,
  SYS_unlink,
  SYS_utime,
  SYS_utimes,
};

inline int64_t ReplaceOldCall(int number, uint64_t a, uint64_t b = 0,
                              uint64_t c = 0) {
  constexpr int kHere = AT_FDCWD;
  switch (static_cast<OldCall>(number)) {
    case SYS_chmod:
      return syscall(SYS_fchmodat, kHere, a, b);
    case SYS_chown:
      return syscall(SYS_fchownat, kHere, a, b, c, 0);
    case SYS_creat:
      return syscall(SYS_openat, kHere, a, O_WRONLY | O_CREAT | O_TRUNC, b);
    case SYS_futimesat:
      return syscall(SYS_utimensat, a, b, c, 0);
    case SYS_lchown:
      return syscall(SYS_fchownat, kHere, a, b, c, AT_SYMLINK_NOFOLLOW);
    case SYS_link:
      return syscall(SYS_linkat, kHere, a, kHere, b, 0);
    case SYS_mkdir:
      return syscall(SYS_mkdirat, kHere, a, b);
    case SYS_mknod:
      return syscall(SYS_mknodat, kHere, a, b, c);
    case SYS_open:
      return syscall(SYS_openat, kHere, a, b, c);
    case SYS_rename:
      return syscall(SYS_renameat, kHere, a, kHere, b);
    case SYS_rmdir:
      return syscall(SYS_unlinkat, kHere, a, AT_REMOVEDIR);
    case SYS_symlink:
      return syscall(SYS_symlinkat, a, kHere, b);
    case SYS_unlink:
      return syscall(SYS_unlinkat, kHere, a, 0);
    case SYS_utime:
      return utime(reinterpret_cast<char*>(a), reinterpret_cast<utimbuf*>(b));
    case SYS_utimes:
      return syscall(SYS_utimensat, kHere, a, b, 0);
  }
  return -1;
}
#endif

template <int kNumber, typename... Arguments>
int64_t SystemCall(Arguments... arguments) {
#ifdef __aarch64__
  if constexpr (kNumber < 0) {
    // NOLINTNEXTLINE(google-readability-casting): pointers and integers alike.
    return ReplaceOldCall(kNumber, (uint64_t)arguments...);
  }
#endif
  return syscall(kNumber, arguments...);
}

}  // namespace bailiff::caller

#endif  // BAILIFF_TESTS_BROKER_CALLER_SYSTEM_CALL_H_
