#ifndef BAILIFF_RUNNER_JOBS_KEEPER_CHANNEL_H_
#define BAILIFF_RUNNER_JOBS_KEEPER_CHANNEL_H_

#include <stop_token>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/handle.h"
#include "google/protobuf/message_lite.h"

namespace bailiff::jobs {

// Messages over a local stream socket. One thread may send while another
// receives. Once the other end has gone, calls fail with Unavailable.
class Channel {
 public:
  explicit Channel(Handle socket) : socket_(std::move(socket)) {}

  static absl::StatusOr<std::pair<Handle, Handle>> SocketPair();
  // Paths may be longer than a socket address.
  static absl::StatusOr<Handle> Listen(const std::string& path);
  static absl::StatusOr<Channel> Accept(const Handle& listener);
  // Never waits. NotFound proves that no process listens there, and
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
  // Kills the process that listened for this connection, and no other that has
  // come to have its pid. Returns once it is dead.
  absl::Status KillListener(absl::Time deadline) const;

  Handle::Native native() const { return socket_.get(); }

 private:
  absl::Status Fill(size_t size, absl::Time deadline,
                    const std::stop_token& stop);

  Handle socket_;
  std::string received_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_RUNNER_JOBS_KEEPER_CHANNEL_H_
