#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "services/jobs/live/channel.h"
#include "services/jobs/live/waiting.h"

namespace bailiff::jobs {
namespace {

constexpr int kStreamType = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;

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
  return Handle::Adopt(socket(AF_UNIX, kStreamType, 0), "make a socket");
}

}  // namespace

struct Channel::Line {
  Handle socket;
};

struct ChannelListener::Post {
  Handle socket;
};

Channel::Channel(Handle socket) : line_(new Line{std::move(socket)}) {}

Handle::Native Channel::native() const { return line_->socket.get(); }

Handle::Native ChannelListener::native() const { return post_->socket.get(); }

absl::StatusOr<std::pair<Handle, Handle>> Channel::SocketPair() {
  int ends[2];
  RETURN_IF_ERROR(CheckCall(socketpair(AF_UNIX, kStreamType, 0, ends),
                            "make a socket pair"));
  return std::pair(Handle(ends[0]), Handle(ends[1]));
}

absl::StatusOr<ChannelListener> ChannelListener::Open(const std::string& path) {
  ASSIGN_OR_RETURN(const SocketAddress address, SocketAddress::Of(path));
  ASSIGN_OR_RETURN(Handle socket, NewStreamSocket());
  RETURN_IF_ERROR(CheckCall(
      bind(socket.get(), address.get(), sizeof address.address), path));
  RETURN_IF_ERROR(CheckCall(listen(socket.get(), SOMAXCONN), path));
  return ChannelListener(std::shared_ptr<Post>(new Post{std::move(socket)}));
}

absl::StatusOr<Channel> ChannelListener::Accept() {
  ASSIGN_OR_RETURN(Handle socket,
                   Handle::Adopt(accept4(native(), nullptr, nullptr,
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

absl::Status Channel::Write(absl::string_view bytes, absl::Time deadline,
                            const std::stop_token& stop) {
  for (absl::string_view rest = bytes; !rest.empty();) {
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

bool Channel::PeerHasGone() const {
  pollfd state{.fd = native()};
  return poll(&state, 1, 0) > 0;
}

void Channel::HangUp() const { shutdown(native(), SHUT_RDWR); }

absl::Status ChannelListener::Kill(const std::string& path,
                                   absl::Time deadline) {
  ASSIGN_OR_RETURN(const Channel channel, Channel::Connect(path));
  ucred peer{};
  socklen_t size = sizeof peer;
  RETURN_IF_ERROR(CheckCall(
      getsockopt(channel.native(), SOL_SOCKET, SO_PEERCRED, &peer, &size),
      "identify the supervisor"));
  const absl::StatusOr<Handle> process = Handle::Adopt(
      syscall(SYS_pidfd_open, peer.pid, 0), "open the supervisor's process");
  // The connection dies with the listener. While it lives, so does the process,
  // and the pid that was just opened is still its own.
  if (channel.PeerHasGone()) return absl::OkStatus();
  RETURN_IF_ERROR(process.status());
  RETURN_IF_ERROR(CheckCall(
      syscall(SYS_pidfd_send_signal, process->get(), SIGKILL, nullptr, 0),
      "kill the supervisor"));
  return AwaitReady(process->get(), Readiness::kRead, deadline, {});
}

}  // namespace bailiff::jobs
