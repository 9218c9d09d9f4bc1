#include "sandbox/linux/launcher/network/loopback_record.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/mman.h>
#include <sys/random.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <set>
#include <span>
#include <vector>

#include "base/status_macros.h"
#include "sandbox/linux/launcher/network/tcp_socket.h"
#include "sandbox/net/owners/socket_table.h"

namespace bailiff {
namespace {

// For every peer: an IPv6 socket has those of both families. An empty secret
// takes it away.
bool SetSecret(const Handle& socket, std::span<const uint8_t> secret) {
  const int family = SocketOption(socket, SO_DOMAIN);
  bool all = true;
  for (const net::IpAddress& peers :
       {net::IpAddress::V4(0), net::IpAddress()}) {
    if (family == AF_INET && !peers.is_v4()) continue;
    tcp_md5sig key{.tcpm_addr = ToKernelAddress(family, {peers}),
                   .tcpm_flags = TCP_MD5SIG_FLAG_PREFIX,
                   .tcpm_keylen = static_cast<uint16_t>(secret.size())};
    std::ranges::copy(secret, key.tcpm_key);
    all &= setsockopt(socket.get(), IPPROTO_TCP, TCP_MD5SIG_EXT, &key,
                      sizeof key) == 0 ||
           (secret.empty() && errno == ENOENT);
  }
  return all;
}

}  // namespace

absl::StatusOr<LoopbackRecord*> LoopbackRecord::Create() {
  void* memory = mmap(nullptr, sizeof(LoopbackRecord), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return ErrnoError("map the loopback's record");
  auto* record = new (memory) LoopbackRecord;
  RETURN_IF_ERROR(
      CheckCall(getrandom(record->secret_.data(), record->secret_.size(), 0),
                "getrandom"));
  return record;
}

bool LoopbackRecord::Seal(const Handle& socket) const {
  return SetSecret(socket, secret_);
}

bool LoopbackRecord::Unseal(const Handle& socket) const {
  return SetSecret(socket, {});
}

bool LoopbackRecord::Add(uint64_t listener, Server server) {
  const uint64_t entry =
      listener << 2 | (server.sealed ? 1 : 0) | (server.only_ipv6 ? 2 : 0);
  const auto take = [entry](std::atomic<uint64_t>& place) {
    uint64_t vacant = 0;
    return place == 0 && place.compare_exchange_strong(vacant, entry);
  };
  if (std::ranges::any_of(listeners_, take)) return true;
  ForgetClosed();
  return std::ranges::any_of(listeners_, take);
}

std::optional<LoopbackRecord::Server> LoopbackRecord::Find(
    uint64_t listener) const {
  for (const uint64_t entry : listeners_) {
    if (entry != 0 && entry >> 2 == listener) {
      return Server{(entry & 1) != 0, (entry & 2) != 0};
    }
  }
  return std::nullopt;
}

void LoopbackRecord::ForgetClosed() {
  // First, since another init may add one meanwhile.
  std::vector<uint64_t> before(listeners_.begin(), listeners_.end());
  const auto sockets = net::HostListeners();
  if (!sockets.ok()) return;
  std::set<uint64_t> live;
  for (const net::ListeningSocket& socket : *sockets) live.insert(socket.inode);
  for (size_t i = 0; i < before.size(); ++i) {
    if (!live.contains(before[i] >> 2)) {
      listeners_[i].compare_exchange_strong(before[i], 0);
    }
  }
}

}  // namespace bailiff
