#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/jobs/keeper/channel.h"
#include "runner/jobs/keeper/waiting.h"

namespace bailiff::jobs {
namespace {

// Each message follows its size.
using MessageSize = uint32_t;
constexpr MessageSize kMaxMessageBytes = 256 << 20;
constexpr int kStreamType = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;

absl::Status PeerGone() {
  return absl::UnavailableError("the other end has gone");
}

// A socket's path. One that is too long goes through its folder's descriptor.
struct SocketAddress {
  static absl::StatusOr<SocketAddress> Of(std::string path) {
    SocketAddress result;
    if (path.size() >= sizeof result.address.sun_path) {
      const std::string folder(DirName(path));
      ASSIGN_OR_RETURN(
          result.folder,
          Handle::Adopt(open(folder.c_str(), O_PATH | O_CLOEXEC), folder));
      const std::string alias =
          absl::StrCat("/proc/self/fd/", result.folder.get());
      if (!Stat(alias).ok()) {
        return absl::FailedPreconditionError(
            "a state directory with so long a path needs /proc");
      }
      path = JoinPath(alias, BaseName(path));
    }
    path.copy(result.address.sun_path, sizeof result.address.sun_path - 1);
    return result;
  }

  const sockaddr* get() const {
    return reinterpret_cast<const sockaddr*>(&address);
  }

  sockaddr_un address{.sun_family = AF_UNIX};
  Handle folder;
};

absl::StatusOr<Handle> NewStreamSocket() {
  return Handle::Adopt(
      socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
      "make a socket");
}

}  // namespace

absl::StatusOr<std::pair<Handle, Handle>> Channel::SocketPair() {
  int ends[2];
  RETURN_IF_ERROR(CheckCall(socketpair(AF_UNIX, kStreamType, 0, ends),
                            "make a socket pair"));
  return std::pair(Handle(ends[0]), Handle(ends[1]));
}

absl::StatusOr<Handle> Channel::Listen(const std::string& path) {
  ASSIGN_OR_RETURN(const SocketAddress address, SocketAddress::Of(path));
  ASSIGN_OR_RETURN(Handle socket, NewStreamSocket());
  RETURN_IF_ERROR(CheckCall(
      bind(socket.get(), address.get(), sizeof address.address), path));
  RETURN_IF_ERROR(CheckCall(listen(socket.get(), SOMAXCONN), path));
  return socket;
}

absl::StatusOr<Channel> Channel::Accept(const Handle& listener) {
  ASSIGN_OR_RETURN(Handle socket,
                   Handle::Adopt(accept4(listener.get(), nullptr, nullptr,
                                         SOCK_CLOEXEC | SOCK_NONBLOCK),
                                 "accept"));
  return Channel(std::move(socket));
}

absl::StatusOr<Channel> Channel::Connect(const std::string& path) {
  ASSIGN_OR_RETURN(const SocketAddress address, SocketAddress::Of(path));
  ASSIGN_OR_RETURN(Handle socket, NewStreamSocket());
  if (connect(socket.get(), address.get(), sizeof address.address) == 0) {
    return Channel(std::move(socket));
  }
  if (errno == EAGAIN) return WaitError({});
  if (errno == ECONNREFUSED) errno = ENOENT;
  return ErrnoError(path);
}

absl::Status Channel::Send(const google::protobuf::MessageLite& message,
                           absl::Time deadline, const std::stop_token& stop) {
  const MessageSize size = message.ByteSizeLong();
  std::string frame(reinterpret_cast<const char*>(&size), sizeof size);
  message.AppendToString(&frame);
  for (absl::string_view rest = frame; !rest.empty();) {
    const ssize_t count =
        send(native(), rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count >= 0) {
      rest.remove_prefix(count);
    } else if (errno == EAGAIN) {
      RETURN_IF_ERROR(AwaitReady(native(), Readiness::kWrite, deadline, stop));
    } else {
      return errno == EPIPE || errno == ECONNRESET ? PeerGone()
                                                   : ErrnoError("send");
    }
  }
  return absl::OkStatus();
}

absl::Status Channel::Fill(size_t size, absl::Time deadline,
                           const std::stop_token& stop) {
  char buffer[4096];
  while (received_.size() < size) {
    const size_t wanted = std::min(sizeof buffer, size - received_.size());
    const ssize_t count = recv(native(), buffer, wanted, MSG_DONTWAIT);
    if (count > 0) {
      received_.append(buffer, count);
    } else if (count == 0 || errno == ECONNRESET) {
      return PeerGone();
    } else if (errno == EAGAIN) {
      RETURN_IF_ERROR(AwaitReady(native(), Readiness::kRead, deadline, stop));
    } else {
      return ErrnoError("receive");
    }
  }
  return absl::OkStatus();
}

absl::Status Channel::Receive(google::protobuf::MessageLite& message,
                              absl::Time deadline,
                              const std::stop_token& stop) {
  MessageSize size = 0;
  RETURN_IF_ERROR(Fill(sizeof size, deadline, stop));
  std::memcpy(&size, received_.data(), sizeof size);
  if (size > kMaxMessageBytes) {
    return absl::DataLossError("a message is too large");
  }
  RETURN_IF_ERROR(Fill(sizeof size + size, deadline, stop));
  const std::string frame = std::exchange(received_, {});
  return message.ParseFromArray(frame.data() + sizeof size, size)
             ? absl::OkStatus()
             : absl::DataLossError("a message cannot be read");
}

bool Channel::PeerHasGone() const {
  pollfd state{.fd = native()};
  return poll(&state, 1, 0) > 0;
}

void Channel::HangUp() const { shutdown(native(), SHUT_RDWR); }

absl::Status Channel::KillListener(absl::Time deadline) const {
  ucred peer{};
  socklen_t size = sizeof peer;
  RETURN_IF_ERROR(
      CheckCall(getsockopt(native(), SOL_SOCKET, SO_PEERCRED, &peer, &size),
                "identify the supervisor"));
  const absl::StatusOr<Handle> process = Handle::Adopt(
      syscall(SYS_pidfd_open, peer.pid, 0), "open the supervisor's process");
  // The connection dies with the listener. While it lives, so does the process,
  // and the pid that was just opened is still its own.
  if (PeerHasGone()) return absl::OkStatus();
  RETURN_IF_ERROR(process.status());
  RETURN_IF_ERROR(CheckCall(
      syscall(SYS_pidfd_send_signal, process->get(), SIGKILL, nullptr, 0),
      "kill the supervisor"));
  return AwaitReady(process->get(), Readiness::kRead, deadline, {});
}

}  // namespace bailiff::jobs
