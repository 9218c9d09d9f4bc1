#include "sandbox/net/owners/socket_table.h"

#include <unistd.h>

#include <algorithm>
#include <vector>

#include "base/file.h"
#include "sandbox/net/owners/socket_holders.h"
#include "tests/network/peers.h"
#include "tests/support/matchers.h"

namespace bailiff::net {
namespace {

TEST(SocketTableTest, BothOfTheKernelsTablesShowAListener) {
  const std::pair<const char*, bool> cases[] = {{"127.0.0.1", true},
                                                {"0.0.0.0", true},
                                                {"127.0.0.2", false},
                                                {"::1", true},
                                                {"::", true}};
  for (const auto& [text, serves_loopback] : cases) {
    SCOPED_TRACE(text);
    const IpAddress address = *IpAddress::Parse(text);
    if (!address.is_v4() && !MachineHasIpv6()) continue;
    const TestServer server({address});
    const uint64_t inode = Stat(server.socket())->id.inode;
    for (const auto& table : {HostListeners(), ListenersSeenBy(getpid())}) {
      ASSERT_OK(table);
      const auto row =
          std::ranges::find(*table, inode, &ListeningSocket::inode);
      ASSERT_TRUE(row != table->end());
      EXPECT_TRUE(row->endpoint == Endpoint({address, server.port()}));
      EXPECT_EQ(row->ServesLoopback(), serves_loopback);
      EXPECT_TRUE(row->same_user);
    }
    EXPECT_EQ(FindSocketHolder(inode), getpid());
  }
}

TEST(SocketTableTest, ListsMoreThanOneMessageHolds) {
  const std::vector<TestServer> servers = [] {
    std::vector<TestServer> made;
    const Endpoint any_port{*IpAddress::Parse("127.0.0.2")};
    for (int i = 0; i < 300; ++i) made.emplace_back(any_port);
    return made;
  }();
  ASSERT_OK_AND_ASSIGN(const auto table, HostListeners());
  for (const TestServer& server : servers) {
    ASSERT_GE(std::ranges::count(table, Stat(server.socket())->id.inode,
                                 &ListeningSocket::inode),
              1);
  }
}

}  // namespace
}  // namespace bailiff::net
