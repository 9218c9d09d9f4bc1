#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "base/status_macros.h"
#include "cli/console/console.h"

namespace bailiff::cli {

void PrepareConsole() {
  for (const int stream : {kStdin, kStdout, kStderr}) {
    if (fcntl(stream, F_GETFD) >= 0) continue;
    // It gets the lowest free number, which is this one. Output still fails.
    const int access = stream == kStdout ? O_RDONLY : O_RDWR;
    fcntl(open("/dev/null", access | O_CLOEXEC), F_SETFD, 0);
  }
  // A handler, unlike SIG_IGN, is not passed on to other programs.
  std::signal(SIGPIPE, [](int) {});
}

absl::Status WriteToConsole(Handle::Native stream, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(stream, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd room{.fd = stream, .events = POLLOUT};
      poll(&room, 1, -1);
    } else if (errno == EPIPE) {
      return ReaderGoneError();
    } else if (errno != EINTR) {
      return ErrnoError("write to ", stream == kStdout ? "stdout" : "stderr");
    }
  }
  return absl::OkStatus();
}

}  // namespace bailiff::cli
