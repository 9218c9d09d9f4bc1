#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <optional>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/handle.h"
#include "base/status_macros.h"
#include "sandbox/net/owners/socket_table.h"

namespace bailiff::net {
namespace {

using SocketList = std::vector<ListeningSocket>;

// Both of the kernel's tables give an address as words in network order.
IpAddress AddressOfWords(const uint32_t* words, bool v4) {
  if (v4) return IpAddress::V4(ntohl(words[0]));
  IpAddress address;
  std::memcpy(address.bytes.data(), words, address.bytes.size());
  return address;
}

// Returns whether the dump is complete.
absl::StatusOr<bool> ReadDiagMessages(absl::string_view bytes,
                                      SocketList& sockets) {
  while (bytes.size() >= sizeof(nlmsghdr)) {
    nlmsghdr header;
    std::memcpy(&header, bytes.data(), sizeof header);
    if (header.nlmsg_type == NLMSG_DONE) {
      int error = 0;
      bytes.copy(reinterpret_cast<char*>(&error), sizeof error, sizeof header);
      if (error == 0) return true;
    }
    inet_diag_msg row;
    if (header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
        header.nlmsg_len < sizeof header + sizeof row ||
        header.nlmsg_len > bytes.size()) {
      return absl::UnavailableError("the kernel does not list TCP sockets");
    }
    std::memcpy(&row, bytes.data() + sizeof header, sizeof row);
    sockets.push_back(
        {{AddressOfWords(row.id.idiag_src, row.idiag_family == AF_INET),
          ntohs(row.id.idiag_sport)},
         row.idiag_inode,
         row.idiag_uid == geteuid()});
    bytes = absl::ClippedSubstr(bytes, NLMSG_ALIGN(header.nlmsg_len));
  }
  return false;
}

absl::StatusOr<SocketList> ListenersFromSockDiag() {
  ASSIGN_OR_RETURN(const Handle link,
                   Handle::Adopt(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC,
                                        NETLINK_SOCK_DIAG),
                                 "open sock_diag"));
  SocketList sockets;
  for (const uint8_t family : {AF_INET, AF_INET6}) {
    const struct {
      nlmsghdr header;
      inet_diag_req_v2 body;
    } request{{.nlmsg_len = sizeof request,
               .nlmsg_type = SOCK_DIAG_BY_FAMILY,
               .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
              {.sdiag_family = family,
               .sdiag_protocol = IPPROTO_TCP,
               .idiag_states = 1 << TCP_LISTEN}};
    RETURN_IF_ERROR(CheckCall(send(link.get(), &request, sizeof request, 0),
                              "ask sock_diag"));
    for (bool complete = false; !complete;) {
      char buffer[32 << 10];
      ASSIGN_OR_RETURN(const size_t size, ReadSome(link.get(), buffer));
      ASSIGN_OR_RETURN(complete, ReadDiagMessages({buffer, size}, sockets));
    }
  }
  return sockets;
}

// Such as "0100007F:0BB8".
std::optional<Endpoint> ParseProcEndpoint(absl::string_view text) {
  const size_t digits = text.find(':');
  uint32_t port = 0;
  if ((digits != 8 && digits != 32) ||
      !absl::SimpleHexAtoi(text.substr(digits + 1), &port)) {
    return std::nullopt;
  }
  uint32_t words[4] = {};
  for (size_t i = 0; i < digits / 8; ++i) {
    if (!absl::SimpleHexAtoi(text.substr(8 * i, 8), &words[i])) {
      return std::nullopt;
    }
  }
  return Endpoint{AddressOfWords(words, digits == 8),
                  static_cast<uint16_t>(port)};
}

// The listeners, or else the sockets that are connected to `remote`.
absl::Status ReadProcTable(const std::string& path, const Endpoint* remote,
                           SocketList& sockets) {
  enum Column : uint8_t { kLocal = 1, kRemote, kState, kUser = 7, kInode = 9 };
  ASSIGN_OR_RETURN(const std::string table, ReadFile(path, 256 << 20));
  for (const absl::string_view line : absl::StrSplit(table, '\n')) {
    const std::vector<absl::string_view> row =
        absl::StrSplit(line, ' ', absl::SkipEmpty());
    if (row.size() <= kInode ||
        (remote == nullptr ? row[kState] != "0A"
                           : ParseProcEndpoint(row[kRemote]) != *remote)) {
      continue;
    }
    const std::optional<Endpoint> endpoint = ParseProcEndpoint(row[kLocal]);
    uint32_t user = 0;
    uint64_t inode = 0;
    if (!endpoint || !absl::SimpleAtoi(row[kUser], &user) ||
        !absl::SimpleAtoi(row[kInode], &inode)) {
      return absl::InternalError(absl::StrCat(path, " has an unknown format"));
    }
    sockets.push_back({*endpoint, inode, user == geteuid()});
  }
  return absl::OkStatus();
}

absl::StatusOr<SocketList> SocketsFromProc(const std::string& process,
                                           const Endpoint* remote = nullptr) {
  SocketList sockets;
  RETURN_IF_ERROR(ReadProcTable(process + "/net/tcp", remote, sockets));
  const absl::Status v6 = ReadProcTable(process + "/net/tcp6", remote, sockets);
  if (!v6.ok() && !absl::IsNotFound(v6)) return v6;
  return sockets;
}

std::optional<Endpoint> EndOf(const Handle& socket,
                              int (*name)(int, sockaddr*, socklen_t*)) {
  union {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
  } address{};
  socklen_t size = sizeof address;
  if (name(socket.get(), &address.any, &size) < 0) return std::nullopt;
  const bool v4 = address.any.sa_family == AF_INET;
  return Endpoint{AddressOfWords(v4 ? &address.v4.sin_addr.s_addr
                                    : address.v6.sin6_addr.s6_addr32,
                                 v4),
                  ntohs(address.v4.sin_port)};
}

// 0 before Linux 5.14.
uint64_t NetworkOf(const Handle& socket) {
  constexpr int kNetworkCookie = 71;
  uint64_t cookie = 0;
  socklen_t size = sizeof cookie;
  getsockopt(socket.get(), SOL_SOCKET, kNetworkCookie, &cookie, &size);
  return cookie;
}

// `ClientOf` for this process's own network, without going through every
// connection. 0 if it cannot tell.
uint64_t ClientFromSockDiag(const Handle& accepted, const Endpoint& own,
                            const Endpoint& peer) {
  const Handle link(
      socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  if (NetworkOf(link) == 0 || NetworkOf(link) != NetworkOf(accepted)) return 0;
  constexpr uint32_t kLoopbackIndex = 1;
  const bool v4 = own.address.is_v4();
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{{.nlmsg_len = sizeof request,
             .nlmsg_type = SOCK_DIAG_BY_FAMILY,
             .nlmsg_flags = NLM_F_REQUEST},
            {.sdiag_family = static_cast<uint8_t>(v4 ? AF_INET : AF_INET6),
             .sdiag_protocol = IPPROTO_TCP,
             .id = {.idiag_sport = htons(peer.port),
                    .idiag_dport = htons(own.port),
                    .idiag_if = kLoopbackIndex,
                    .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  const size_t start = v4 ? 12 : 0;
  std::memcpy(request.body.id.idiag_src, &peer.address.bytes[start],
              16 - start);
  std::memcpy(request.body.id.idiag_dst, &own.address.bytes[start], 16 - start);
  struct {
    nlmsghdr header;
    inet_diag_msg row;
  } reply{};
  // Failing a connection, the kernel gives a listener at the client's port.
  const bool found =
      send(link.get(), &request, sizeof request, 0) > 0 &&
      recv(link.get(), &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply &&
      reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
      reply.row.idiag_state != TCP_LISTEN;
  return found ? reply.row.idiag_inode : 0;
}

}  // namespace

absl::StatusOr<SocketList> HostListeners() {
  // /proc goes through every connection as well, but sock_diag is optional.
  absl::StatusOr<SocketList> sockets = ListenersFromSockDiag();
  return sockets.ok() ? sockets : SocketsFromProc("/proc/thread-self");
}

absl::StatusOr<SocketList> ListenersSeenBy(int64_t pid) {
  return SocketsFromProc(absl::StrCat("/proc/", pid));
}

uint64_t ClientOf(const Handle& accepted, int64_t pid) {
  const std::optional<Endpoint> own = EndOf(accepted, getsockname);
  const std::optional<Endpoint> peer = EndOf(accepted, getpeername);
  if (!own || !peer) return 0;
  if (const uint64_t inode = ClientFromSockDiag(accepted, *own, *peer))
    return inode;
  for (const ListeningSocket& socket :
       SocketsFromProc(absl::StrCat("/proc/", pid), &*own)
           .value_or(SocketList())) {
    if (socket.endpoint == *peer) return socket.inode;
  }
  return 0;
}

}  // namespace bailiff::net
