#include <chrono>
#include <condition_variable>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

#include "base/status_macros.h"
#include "base/thread.h"
#include "serve/stdio/channel.h"

namespace bailiff::serve {
namespace {

// The standard streams are synchronous, and cannot be waited for together with
// an event. So each transfer has a thread, which a break leaves to end alone.
class ThreadedChannel : public Channel {
 public:
  ThreadedChannel(Handle::Native input, Handle::Native output)
      : input_(input), output_(output) {}

  size_t Read(std::span<char> buffer) override {
    if (broken_.stop_requested()) return 0;
    const auto bytes = std::make_shared<std::string>(buffer.size(), '\0');
    const absl::Status status = Transfer([input = input_, bytes] {
      const absl::StatusOr<size_t> count = ReadSome(input, *bytes);
      bytes->resize(count.value_or(0));
      return count.status();
    });
    return status.ok() ? bytes->copy(buffer.data(), buffer.size()) : 0;
  }

  void Break() override { broken_.request_stop(); }

  // A reader who has left is noticed at the next write.
  void AwaitBreak() override {
    Outcome never;
    std::unique_lock lock(never.mutex);
    never.known.wait(lock, broken_.get_token(), [] { return false; });
  }

 private:
  struct Outcome {
    std::mutex mutex;
    std::condition_variable_any known;
    std::optional<absl::Status> status;
  };

  absl::Status WriteAlone(absl::string_view bytes) override {
    return Transfer([output = output_, copy = std::string(bytes)] {
      const absl::Status status = WriteAll(output, copy);
      return status.ok() || absl::IsResourceExhausted(status)
                 ? status
                 : absl::CancelledError("the client has gone");
    });
  }

  absl::Status Transfer(std::function<absl::Status()> work) {
    // After a break, a transfer that needs no waiting has ended by then.
    constexpr std::chrono::milliseconds kGrace(200);
    const auto outcome = std::make_shared<Outcome>();
    ASSIGN_OR_RETURN(std::thread thread,
                     StartThread([outcome, work = std::move(work)] {
                       absl::Status status = work();
                       const std::lock_guard lock(outcome->mutex);
                       outcome->status = std::move(status);
                       outcome->known.notify_all();
                     }));
    thread.detach();
    const auto ended = [&] { return outcome->status.has_value(); };
    std::unique_lock lock(outcome->mutex);
    outcome->known.wait(lock, broken_.get_token(), ended);
    outcome->known.wait_for(lock, kGrace, ended);
    return outcome->status.value_or(
        absl::CancelledError("the server is stopping"));
  }

  const Handle::Native input_;
  const Handle::Native output_;
  std::stop_source broken_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Channel>> Channel::Open(Handle::Native input,
                                                       Handle::Native output) {
  return std::make_unique<ThreadedChannel>(input, output);
}

}  // namespace bailiff::serve
