#ifndef BAILIFF_SERVICES_JOBS_LIVE_CHANNEL_H_
#define BAILIFF_SERVICES_JOBS_LIVE_CHANNEL_H_

#include <memory>
#include <stop_token>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/handle.h"
#include "google/protobuf/message_lite.h"

namespace bailiff::jobs {

// Messages over a local stream socket or a named pipe. One thread may send
// while another receives. Once the other end has gone, calls fail with
// Unavailable.
class Channel {
 public:
  explicit Channel(Handle socket);

  static absl::StatusOr<std::pair<Handle, Handle>> SocketPair();
  // Waits a moment at most. NotFound proves that no process listens there, and
  // DeadlineExceeded means that one does but accepts nothing.
  static absl::StatusOr<Channel> Connect(const std::string& path);

  absl::Status Send(const google::protobuf::MessageLite& message,
                    absl::Time deadline, const std::stop_token& stop = {});
  // What has arrived of a message by the deadline is kept for the next call.
  absl::Status Receive(google::protobuf::MessageLite& message,
                       absl::Time deadline, const std::stop_token& stop = {});

  bool PeerHasGone() const;
  // Tells the other end that this one has gone, whoever still holds it.
  void HangUp() const;

  Handle::Native native() const;

 private:
  struct Line;

  // The platform's part.
  absl::Status Write(absl::string_view bytes, absl::Time deadline,
                     const std::stop_token& stop);
  absl::Status Fill(size_t size, absl::Time deadline,
                    const std::stop_token& stop);

  std::shared_ptr<Line> line_;
  std::string received_;
};

// Where `Channel::Connect` leads. It leaves a file at its path.
class ChannelListener {
 public:
  // Paths may be longer than a socket address.
  static absl::StatusOr<ChannelListener> Open(const std::string& path);

  // Kills the process that listens there, and no other that has come to have
  // its pid. Returns once it is dead. NotFound if none listens.
  static absl::Status Kill(const std::string& path, absl::Time deadline);

  // Readable when `Accept` is worth calling.
  Handle::Native native() const;
  absl::StatusOr<Channel> Accept();

 private:
  struct Post;
  explicit ChannelListener(std::shared_ptr<Post> post)
      : post_(std::move(post)) {}

  std::shared_ptr<Post> post_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_CHANNEL_H_
