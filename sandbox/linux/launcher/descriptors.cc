#include "sandbox/linux/launcher/descriptors.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/status_macros.h"

namespace bailiff {

absl::StatusOr<Handle> OpenExactly(const Handle& root, absl::string_view path) {
  const open_how how{.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
                     .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS};
  Handle file(static_cast<int>(syscall(
      SYS_openat2, root.get(), std::string(path).c_str(), &how, sizeof how)));
  if (file.valid()) return file;
  if (errno == ENOTDIR) errno = ENOENT;
  return ErrnoError("open ", path);
}

absl::StatusOr<Handle> OpenPath(const std::string& path) {
  return Handle::Adopt(open(path.c_str(), O_PATH | O_CLOEXEC), path);
}

std::string PathOf(const Handle& file) {
  return absl::StrCat("/proc/self/fd/", file.get());
}

absl::StatusOr<struct statx> Inspect(const Handle& file) {
  struct statx info{};
  RETURN_IF_ERROR(CheckCall(statx(file.get(), "", AT_EMPTY_PATH,
                                  STATX_BASIC_STATS | STATX_BTIME, &info),
                            "inspect a file"));
  return info;
}

absl::Status WriteSetting(const Handle& folder, const std::string& name,
                          absl::string_view value) {
  const Handle file(openat(folder.get(), name.c_str(), O_WRONLY | O_CLOEXEC));
  if (file.valid() && write(file.get(), value.data(), value.size()) >= 0) {
    return absl::OkStatus();
  }
  return ErrnoError("write ", name);
}

absl::Status CloseAllExcept(std::vector<int> kept) {
  std::ranges::sort(kept);
  int next = STDERR_FILENO + 1;
  for (const int descriptor : kept) {
    if (descriptor > next) {
      RETURN_IF_ERROR(CheckCall(close_range(next, descriptor - 1, 0),
                                "close stray descriptors"));
    }
    next = std::max(next, descriptor + 1);
  }
  return CheckCall(close_range(next, ~0U, 0), "close stray descriptors");
}

absl::StatusOr<Handle> WatchChildren() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Handle::Adopt(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK),
                       "watch for children");
}

void AcknowledgeChildren(const Handle& watch) {
  signalfd_siginfo ignored{};
  [[maybe_unused]] const ssize_t count =
      read(watch.get(), &ignored, sizeof ignored);
}

}  // namespace bailiff
