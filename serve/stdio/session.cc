#include "serve/stdio/session.h"

#include <thread>
#include <utility>

#include "base/status_macros.h"
#include "base/thread.h"

namespace bailiff::serve {

void Backlog::Add(size_t messages, size_t bytes) {
  const std::lock_guard lock(mutex_);
  messages_ += messages;
  bytes_ += bytes;
}

void Backlog::Remove(size_t messages, size_t bytes) {
  const std::lock_guard lock(mutex_);
  messages_ -= messages;
  bytes_ -= bytes;
  shrunk_.notify_all();
}

void Backlog::AwaitRoom() {
  constexpr size_t kMostMessages = 512;
  constexpr size_t kMostBytes = 64 << 20;
  std::unique_lock lock(mutex_);
  shrunk_.wait(lock, [this] {
    return messages_ < kMostMessages && bytes_ < kMostBytes;
  });
}

void Backlog::AwaitEmpty() {
  std::unique_lock lock(mutex_);
  shrunk_.wait(lock, [this] { return messages_ == 0; });
}

Replies::Replies(Channel& channel, Backlog& backlog, size_t messages,
                 size_t bytes, Join join)
    : channel_(channel),
      backlog_(backlog),
      bytes_(bytes),
      join_(std::move(join)),
      replies_(messages) {
  backlog_.Add(messages, bytes_);
}

Replies::~Replies() {
  const size_t messages = replies_.size();
  std::erase(replies_, "");
  if (!replies_.empty()) {
    if (join_) replies_[0] = join_(replies_);
    // A failure breaks the channel, which ends the server.
    channel_.Write(replies_[0]).IgnoreError();
  }
  backlog_.Remove(messages, bytes_);
}

absl::Status RunSession(Session& session, Channel& channel, Backlog& backlog,
                        const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [&] { channel.Break(); });
  ASSIGN_OR_RETURN(std::thread watcher, StartThread([&] {
                     channel.AwaitBreak();
                     channel.Break();
                     session.CancelEverything();
                   }));
  std::vector<char> buffer(64 << 10);
  while (const size_t count = channel.Read(buffer)) {
    for (absl::string_view input(buffer.data(), count); !input.empty();) {
      session.Receive(input);
      backlog.AwaitRoom();
    }
  }
  session.EndInput();
  backlog.AwaitEmpty();
  channel.Break();
  watcher.join();
  return channel.failure();
}

}  // namespace bailiff::serve
