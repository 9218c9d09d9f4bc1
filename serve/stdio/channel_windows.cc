#include <chrono>
#include <condition_variable>
#include <functional>
#include <optional>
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
    if (IsBroken()) return 0;
    const auto bytes = std::make_shared<std::string>(buffer.size(), '\0');
    const absl::Status status = Transfer([input = input_, bytes] {
      const absl::StatusOr<size_t> count = ReadSome(input, *bytes);
      bytes->resize(count.value_or(0));
      return count.status();
    });
    return status.ok() ? bytes->copy(buffer.data(), buffer.size()) : 0;
  }

  void Break() override {
    const std::lock_guard lock(shared_->mutex);
    shared_->broken = true;
    shared_->changed.notify_all();
  }

  // A reader who has left is noticed at the next write.
  void AwaitBreak() override {
    std::unique_lock lock(shared_->mutex);
    shared_->changed.wait(lock, [this] { return shared_->broken; });
  }

 private:
  // It also guards the transfers' outcomes.
  struct Shared {
    std::mutex mutex;
    std::condition_variable changed;
    bool broken = false;
  };

  bool IsBroken() const {
    const std::lock_guard lock(shared_->mutex);
    return shared_->broken;
  }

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
    const auto outcome = std::make_shared<std::optional<absl::Status>>();
    ASSIGN_OR_RETURN(std::thread thread, StartThread([shared = shared_, outcome,
                                                      work = std::move(work)] {
                       absl::Status status = work();
                       const std::lock_guard lock(shared->mutex);
                       *outcome = std::move(status);
                       shared->changed.notify_all();
                     }));
    thread.detach();
    const auto ended = [&] { return outcome->has_value(); };
    std::unique_lock lock(shared_->mutex);
    shared_->changed.wait(lock, [&] { return ended() || shared_->broken; });
    shared_->changed.wait_for(lock, kGrace, ended);
    return outcome->value_or(absl::CancelledError("the server is stopping"));
  }

  const Handle::Native input_;
  const Handle::Native output_;
  const std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace

absl::StatusOr<std::unique_ptr<Channel>> Channel::Open(Handle::Native input,
                                                       Handle::Native output) {
  return std::make_unique<ThreadedChannel>(input, output);
}

}  // namespace bailiff::serve
