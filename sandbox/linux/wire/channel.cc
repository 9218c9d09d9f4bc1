#include "sandbox/linux/wire/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <string>

#include "base/status_macros.h"

namespace bailiff {
namespace {

constexpr size_t kMaxDescriptors = 8;
constexpr uint32_t kMaxMessageBytes = 64 << 20;

struct alignas(cmsghdr) ControlBuffer {
  char bytes[CMSG_SPACE(kMaxDescriptors * sizeof(int))] = {};
};

std::vector<Handle> TakeDescriptors(msghdr& header) {
  std::vector<Handle> handles;
  const cmsghdr* control = CMSG_FIRSTHDR(&header);
  if (control == nullptr || control->cmsg_type != SCM_RIGHTS) return handles;
  for (size_t at = 0; CMSG_LEN(at) < control->cmsg_len; at += sizeof(int)) {
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(control) + at, sizeof descriptor);
    handles.emplace_back(descriptor);
  }
  return handles;
}

absl::Status Closed() { return absl::OutOfRangeError("the channel is closed"); }

absl::Status ReadExactly(int socket, std::span<char> buffer) {
  while (!buffer.empty()) {
    ASSIGN_OR_RETURN(const size_t count, ReadSome(socket, buffer));
    if (count == 0) return Closed();
    buffer = buffer.subspan(count);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::pair<Channel, Channel>> Channel::CreatePair() {
  int ends[2];
  RETURN_IF_ERROR(
      CheckCall(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends),
                "make a socket pair"));
  return std::pair(Channel(Handle(ends[0])), Channel(Handle(ends[1])));
}

std::string Channel::Frame(const google::protobuf::MessageLite& message) {
  std::string frame(sizeof(uint32_t), '\0');
  message.AppendToString(&frame);
  const auto size = static_cast<uint32_t>(frame.size() - sizeof(uint32_t));
  std::memcpy(frame.data(), &size, sizeof size);
  return frame;
}

absl::Status Channel::Send(const google::protobuf::MessageLite& message,
                           std::span<const int> descriptors) const {
  std::string frame = Frame(message);
  if (frame.size() > kMaxMessageBytes || descriptors.size() > kMaxDescriptors) {
    return absl::ResourceExhaustedError("a sandbox message is too large");
  }
  iovec unsent{frame.data(), frame.size()};
  msghdr header{.msg_iov = &unsent, .msg_iovlen = 1};
  ControlBuffer buffer;
  if (!descriptors.empty()) {
    header.msg_control = buffer.bytes;
    header.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
    cmsghdr* control = CMSG_FIRSTHDR(&header);
    control->cmsg_len = CMSG_LEN(descriptors.size_bytes());
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(control), descriptors.data(),
                descriptors.size_bytes());
  }
  while (unsent.iov_len > 0) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(sendmsg(socket_.get(), &header, MSG_NOSIGNAL));
    if (sent < 0) return errno == EPIPE ? Closed() : ErrnoError("send");
    unsent = {static_cast<char*>(unsent.iov_base) + sent,
              unsent.iov_len - sent};
    header.msg_controllen = 0;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Handle>> Channel::Receive(
    google::protobuf::MessageLite& message) const {
  uint32_t size = 0;
  iovec prefix{&size, sizeof size};
  ControlBuffer buffer;
  msghdr header{.msg_iov = &prefix,
                .msg_iovlen = 1,
                .msg_control = buffer.bytes,
                .msg_controllen = sizeof buffer.bytes};
  const ssize_t count = TEMP_FAILURE_RETRY(
      recvmsg(socket_.get(), &header, MSG_WAITALL | MSG_CMSG_CLOEXEC));
  if (count < 0) return errno == ECONNRESET ? Closed() : ErrnoError("receive");
  std::vector<Handle> handles = TakeDescriptors(header);
  if (count != sizeof size) return Closed();
  if (size > kMaxMessageBytes) {
    return absl::InternalError("a sandbox message is too large");
  }
  std::string body(size, '\0');
  RETURN_IF_ERROR(ReadExactly(socket_.get(), body));
  if ((header.msg_flags & MSG_CTRUNC) != 0) {
    return absl::ResourceExhaustedError("too many open files");
  }
  if (!message.ParseFromString(body)) {
    return absl::InternalError("a sandbox message is malformed");
  }
  return handles;
}

absl::Status Channel::SendReply(const absl::StatusOr<Handle>& result) const {
  wire::Reply reply;
  if (result.ok()) return Send(reply, {{result->get()}});
  *reply.mutable_failure() = ToFailure(result.status());
  return Send(reply);
}

absl::StatusOr<Handle> Channel::ReceiveReply() const {
  wire::Reply reply;
  ASSIGN_OR_RETURN(std::vector<Handle> handles, Receive(reply));
  if (handles.empty()) return ToStatus(reply.failure());
  return std::move(handles[0]);
}

void Channel::Shutdown() const { shutdown(socket_.get(), SHUT_RDWR); }

wire::Failure ToFailure(const absl::Status& status) {
  wire::Failure failure;
  failure.set_code(static_cast<int>(status.code()));
  failure.set_message(std::string(status.message()));
  return failure;
}

absl::Status ToStatus(const wire::Failure& failure) {
  const auto code = static_cast<absl::StatusCode>(failure.code());
  return {code == absl::StatusCode::kOk ? absl::StatusCode::kInternal : code,
          failure.message()};
}

}  // namespace bailiff
