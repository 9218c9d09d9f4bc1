#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "base/handle.h"
#include "base/status_macros.h"

namespace bailiff {
namespace {

// Keeps this thread's SIGPIPE from the host, whose handlers are its own.
class PipeSignalShield {
 public:
  PipeSignalShield() {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
  }
  ~PipeSignalShield() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  void Discard() {
    const timespec now{};
    sigtimedwait(&pipe_, nullptr, &now);
  }

 private:
  sigset_t pipe_{};
  sigset_t before_{};
};

void AwaitReady(int descriptor, int16_t events) {
  pollfd wait{.fd = descriptor, .events = events};
  poll(&wait, 1, -1);
}

}  // namespace

absl::StatusOr<Handle> Handle::Adopt(Native result, absl::string_view what) {
  if (result < 0) return ErrnoError(what);
  return Handle(result);
}

absl::StatusOr<Handle> Handle::Duplicate(Native borrowed) {
  return Adopt(fcntl(borrowed, F_DUPFD_CLOEXEC, STDERR_FILENO + 1),
               "duplicate a descriptor");
}

void Handle::Close() {
  if (!valid()) return;
  const int error = errno;
  close(Release());
  errno = error;
}

absl::StatusOr<Pipe> Pipe::Create() {
  int ends[2];
  RETURN_IF_ERROR(CheckCall(pipe2(ends, O_CLOEXEC), "make a pipe"));
  return Pipe{Handle(ends[0]), Handle(ends[1])};
}

absl::StatusOr<size_t> ReadSome(Handle::Native from, std::span<char> buffer) {
  while (true) {
    const ssize_t count = read(from, buffer.data(), buffer.size());
    if (count >= 0) return count;
    if (errno == EAGAIN) {
      AwaitReady(from, POLLIN);
    } else if (errno != EINTR) {
      return ErrnoError("read");
    }
  }
}

absl::StatusOr<size_t> WriteSome(Handle::Native to, absl::string_view bytes) {
  PipeSignalShield shield;
  const ssize_t count =
      TEMP_FAILURE_RETRY(write(to, bytes.data(), bytes.size()));
  if (count == static_cast<ssize_t>(bytes.size())) return count;
  const absl::Status status =
      count >= 0 || errno == EAGAIN ? absl::OkStatus() : ErrnoError("write");
  // A reader that leaves in mid-write raises the signal with a short count.
  shield.Discard();
  RETURN_IF_ERROR(status);
  return count < 0 ? 0 : count;
}

absl::Status WriteAll(Handle::Native to, absl::string_view bytes) {
  while (!bytes.empty()) {
    ASSIGN_OR_RETURN(const size_t count, WriteSome(to, bytes));
    if (count == 0) AwaitReady(to, POLLOUT);
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

}  // namespace bailiff
