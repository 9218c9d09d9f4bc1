#include "base/win32.h"

// After <windows.h>.
#include <ws2tcpip.h>

#include "runner/ports/loopback.h"
#include "runner/ports/ownership.h"
#include "sandbox/net/owners/socket_table.h"
#include "tests/support/matchers.h"

namespace bailiff {
namespace {

TEST(Ports, AListenerOutsideEveryJobIsNobodysOwn) {
  WSADATA library;
  ASSERT_EQ(WSAStartup(MAKEWORD(2, 2), &library), 0);
  const SOCKET server = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  int size = sizeof address;
  ASSERT_EQ(bind(server, generic, size), 0);
  ASSERT_EQ(listen(server, 1), 0);
  ASSERT_EQ(getsockname(server, generic, &size), 0);
  const uint16_t port = ntohs(address.sin_port);

  EXPECT_THAT(ports::CheckHostPortIsFree(port), FailsWith("in use"));
  ASSERT_OK_AND_ASSIGN(const auto status, CheckPortOwner(port, {}, ""));
  EXPECT_EQ(status.owner(), status.pid() == GetCurrentProcessId()
                                ? v1::PortStatus::FOREIGN
                                : v1::PortStatus::UNKNOWN);
  closesocket(server);
  EXPECT_OK(ports::CheckHostPortIsFree(port));
}

TEST(Ports, AddressesReadAsOnLinux) {
  EXPECT_EQ(net::IpAddress::Parse("127.0.0.1"), net::kLoopbackV4);
  EXPECT_EQ(net::IpAddress::Parse("::1"), net::kLoopbackV6);
  EXPECT_EQ((net::Endpoint{net::kLoopbackV6, 80}).ToString(), "[::1]:80");
  for (const char* text : {"127.1", "0x7f.0.0.1", "[::1]", "::1%1", ""}) {
    EXPECT_FALSE(net::IpAddress::Parse(text)) << text;
  }
}

}  // namespace
}  // namespace bailiff
