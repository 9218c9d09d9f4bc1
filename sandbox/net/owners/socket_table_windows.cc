#include "base/win32.h"

// After <windows.h>, and in this order.
#include <ws2tcpip.h>
// Declares the IPv6 tables only after the above.
#include <iphlpapi.h>

#include <cstring>
#include <span>

#include "base/status_macros.h"
#include "sandbox/net/owners/socket_table.h"

namespace bailiff::net {
namespace {

IpAddress LocalAddress(const MIB_TCPROW_OWNER_PID& row) {
  return IpAddress::V4(ntohl(row.dwLocalAddr));
}

IpAddress LocalAddress(const MIB_TCP6ROW_OWNER_PID& row) {
  IpAddress address;
  std::memcpy(address.bytes.data(), row.ucLocalAddr, address.bytes.size());
  return address;
}

template <typename Table>
absl::Status AddListeners(ULONG family, std::vector<ListeningSocket>& sockets) {
  std::vector<char> bytes;
  DWORD size = 4096;
  DWORD error = ERROR_INSUFFICIENT_BUFFER;
  // It may grow between two calls.
  while (error == ERROR_INSUFFICIENT_BUFFER) {
    bytes.resize(size *= 2);
    error = GetExtendedTcpTable(bytes.data(), &size, FALSE, family,
                                TCP_TABLE_OWNER_PID_LISTENER, 0);
  }
  if (error == ERROR_NOT_SUPPORTED && family == AF_INET6) {
    return absl::OkStatus();
  }
  if (error != ERROR_SUCCESS) return win32::Error(error, "read the TCP table");
  const auto* table = reinterpret_cast<const Table*>(bytes.data());
  for (const auto& row : std::span(&table->table[0], table->dwNumEntries)) {
    // The table names no user, so it might be this one.
    sockets.push_back({.endpoint = {LocalAddress(row), ntohs(row.dwLocalPort)},
                       .inode = row.dwOwningPid,
                       .same_user = true});
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<ListeningSocket>> HostListeners() {
  std::vector<ListeningSocket> sockets;
  RETURN_IF_ERROR(AddListeners<MIB_TCPTABLE_OWNER_PID>(AF_INET, sockets));
  RETURN_IF_ERROR(AddListeners<MIB_TCP6TABLE_OWNER_PID>(AF_INET6, sockets));
  return sockets;
}

absl::StatusOr<std::vector<ListeningSocket>> ListenersSeenBy(int64_t) {
  return HostListeners();
}

uint64_t ClientOf(const Handle&, int64_t) { return 0; }

}  // namespace bailiff::net
