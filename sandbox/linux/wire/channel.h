#ifndef BAILIFF_SANDBOX_LINUX_WIRE_CHANNEL_H_
#define BAILIFF_SANDBOX_LINUX_WIRE_CHANNEL_H_

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "google/protobuf/message_lite.h"
#include "sandbox/linux/wire/wire.pb.h"

namespace bailiff {

// Where the launcher finds its channel to the host.
inline constexpr int kLauncherDescriptor = 3;

// One end of a socket pair that carries whole messages, each with descriptors.
class Channel {
 public:
  static absl::StatusOr<std::pair<Channel, Channel>> CreatePair();

  Channel() = default;
  explicit Channel(Handle socket) : socket_(std::move(socket)) {}

  absl::Status Send(const google::protobuf::MessageLite& message,
                    std::span<const int> descriptors = {}) const;

  // What `Send` would write, for a sender that must not wait.
  static std::string Frame(const google::protobuf::MessageLite& message);

  // Waits for a message. OutOfRange means that the other end has closed.
  absl::StatusOr<std::vector<Handle>> Receive(
      google::protobuf::MessageLite& message) const;

  // A `wire::Reply`: one descriptor, or why there is none.
  absl::Status SendReply(const absl::StatusOr<Handle>& result) const;
  absl::StatusOr<Handle> ReceiveReply() const;

  // The other end sees a close, even if a fork of this process holds a copy.
  void Shutdown() const;

  int descriptor() const { return socket_.get(); }

 private:
  Handle socket_;
};

wire::Failure ToFailure(const absl::Status& status);
absl::Status ToStatus(const wire::Failure& failure);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_WIRE_CHANNEL_H_
