#ifndef BAILIFF_SERVE_STDIO_SESSION_H_
#define BAILIFF_SERVE_STDIO_SESSION_H_

// What every protocol on a channel shares: the loop that reads, the bound on
// what is unanswered, and the way to end.

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "serve/stdio/channel.h"

namespace bailiff::serve {

// What has been read and not yet answered. With too much of it the server
// stops reading, so a client that does not read cannot make it grow.
class Backlog {
 public:
  void Add(size_t messages, size_t bytes);
  void Remove(size_t messages, size_t bytes);
  void AwaitRoom();
  void AwaitEmpty();

 private:
  std::mutex mutex_;
  std::condition_variable shrunk_;
  size_t messages_ = 0;
  size_t bytes_ = 0;
};

// The replies to one line or frame. They are sent when the last of its calls
// lets go, and it is in the backlog until then.
class Replies {
 public:
  using Join = std::function<std::string(const std::vector<std::string>&)>;

  // Only a batch has `join`.
  Replies(Channel& channel, Backlog& backlog, size_t messages, size_t bytes,
          Join join);
  Replies(const Replies&) = delete;
  Replies& operator=(const Replies&) = delete;
  ~Replies();

  // Each call sets only its own, and need not.
  void Set(size_t index, std::string reply) { replies_[index].swap(reply); }

 private:
  Channel& channel_;
  Backlog& backlog_;
  const size_t bytes_;
  const Join join_;
  std::vector<std::string> replies_;
};

class Session {
 public:
  virtual ~Session() = default;

  // Consumes the front of `input`, and starts the calls of one line or frame
  // at most.
  virtual void Receive(absl::string_view& input) = 0;
  virtual void EndInput() = 0;
  // From another thread.
  virtual void CancelEverything() = 0;
};

// Returns when the input has ended and all of it is answered. When the token
// stops or the client can no longer read, the calls are cancelled first.
absl::Status RunSession(Session& session, Channel& channel, Backlog& backlog,
                        const std::stop_token& stop);

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_STDIO_SESSION_H_
