#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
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

class PolledChannel : public Channel {
 public:
  PolledChannel(int input, int output, Pipe alarm)
      : input_(input), output_(output), alarm_(std::move(alarm)) {}

  size_t Read(std::span<char> buffer) override {
    while (AwaitOrAlarm(input_, POLLIN, alarm_) && !broken_) {
      const ssize_t count = read(input_, buffer.data(), buffer.size());
      if (count >= 0) return count;
      if (errno != EINTR && errno != EAGAIN) break;
    }
    return 0;
  }

  void Break() override {
    if (!broken_.exchange(true))
      WriteAll(alarm_.write.get(), "!").IgnoreError();
  }

  void AwaitBreak() override { AwaitOrAlarm(output_, 0, alarm_); }

 private:
  absl::Status WriteAlone(absl::string_view bytes) override {
    while (!bytes.empty()) {
      const iovec all{const_cast<char*>(bytes.data()), bytes.size()};
      ssize_t count = pwritev2(output_, &all, 1, -1, RWF_NOWAIT);
      if (count <= 0) {
        // It is full, or cannot be asked not to wait. This much always fits
        // once poll has found room.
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

  const int input_;
  const int output_;
  // Readable after `Break`.
  const Pipe alarm_;
  std::atomic<bool> broken_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Channel>> Channel::Open(Handle::Native input,
                                                       Handle::Native output) {
  ASSIGN_OR_RETURN(Pipe alarm, Pipe::Create());
  return std::make_unique<PolledChannel>(input, output, std::move(alarm));
}

}  // namespace bailiff::serve
