#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdint>

#include "base/status_macros.h"
#include "serve/stdio/channel.h"

namespace bailiff::serve {
namespace {

// Waits for either. Returns whether the descriptor is ready, or has failed.
bool AwaitOrAlarm(int descriptor, int16_t events, const Pipe& alarm) {
  pollfd waits[] = {{.fd = descriptor, .events = events},
                    {.fd = alarm.read.get(), .events = POLLIN}};
  TEMP_FAILURE_RETRY(poll(waits, std::size(waits), -1));
  return waits[0].revents != 0;
}

}  // namespace

size_t Channel::Read(std::span<char> buffer) {
  while (AwaitOrAlarm(input_, POLLIN, alarm_) && !broken_) {
    const ssize_t count = read(input_, buffer.data(), buffer.size());
    if (count >= 0) return count;
    if (errno != EINTR && errno != EAGAIN) break;
  }
  return 0;
}

absl::Status Channel::Write(absl::string_view bytes) {
  const std::lock_guard lock(write_mutex_);
  if (write_status_.ok()) write_status_ = WriteLocked(bytes);
  if (!write_status_.ok()) Break();
  return write_status_;
}

absl::Status Channel::WriteLocked(absl::string_view bytes) {
  while (!bytes.empty()) {
    const iovec all{const_cast<char*>(bytes.data()), bytes.size()};
    ssize_t count = pwritev2(output_, &all, 1, -1, RWF_NOWAIT);
    if (count <= 0) {
      // It is full, or cannot be asked not to wait. This much always fits once
      // poll has found room.
      if (!AwaitOrAlarm(output_, POLLOUT, alarm_)) {
        return absl::CancelledError("the server is stopping");
      }
      count = write(output_, bytes.data(),
                    std::min<size_t>(bytes.size(), PIPE_BUF));
    }
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EPIPE || errno == ECONNRESET) {
      return absl::CancelledError("the client has gone");
    } else if (errno != EINTR && errno != EAGAIN) {
      return ErrnoError("write to the client");
    }
  }
  return absl::OkStatus();
}

void Channel::Break() {
  if (!broken_.exchange(true)) WriteAll(alarm_.write.get(), "!").IgnoreError();
}

void Channel::AwaitBreak() { AwaitOrAlarm(output_, 0, alarm_); }

absl::Status Channel::failure() {
  const std::lock_guard lock(write_mutex_);
  return absl::IsCancelled(write_status_) ? absl::OkStatus() : write_status_;
}

}  // namespace bailiff::serve
