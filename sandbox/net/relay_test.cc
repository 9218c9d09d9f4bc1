#include <poll.h>
#include <sys/socket.h>

#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "sandbox/net/gateway.h"
#include "tests/network/peers.h"
#include "tests/support/matchers.h"

namespace bailiff::net {
namespace {

std::string Noise(size_t size, int seed) {
  std::mt19937 random(seed);
  std::string block(65521, '\0');
  for (char& byte : block) byte = static_cast<char>(random());
  std::string bytes;
  while (bytes.size() < size) bytes += block;
  bytes.resize(size);
  return bytes;
}

// Returns how much went, which is `limit` if nothing pushed back.
size_t WriteUntilStalled(const Peer& peer, size_t limit) {
  const std::string block(1 << 16, 'x');
  size_t total = 0;
  pollfd wanted{.fd = peer.socket().get(), .events = POLLOUT};
  while (total < limit && poll(&wanted, 1, 100) == 1) {
    const ssize_t count = send(wanted.fd, block.data(), block.size(),
                               MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0) break;
    total += count;
  }
  return total;
}

class RelayTest : public testing::Test {
 protected:
  void Start(uint16_t to, Door::Kind kind = Door::kInward) {
    ASSERT_OK_AND_ASSIGN(Listener listener,
                         Listener::Open(kHostNetwork, {kLoopbackV4}));
    port_ = listener.endpoint().port;
    Gateway::Options options{.inside = std::make_shared<SameNetwork>(),
                             .limits = limits_};
    options.doors.push_back({kind, std::move(listener), to});
    ASSERT_OK_AND_ASSIGN(gateway_, Gateway::Start(std::move(options)));
  }

  TestServer server_;
  GatewayLimits limits_;
  uint16_t port_ = 0;
  std::unique_ptr<Gateway> gateway_;
};

TEST_F(RelayTest, EachDirectionEndsByItself) {
  Start(server_.port());
  Peer client = Peer::Connect(port_);
  client.Write("question");
  client.EndWriting();
  Peer served = server_.Accept();
  EXPECT_EQ(served.ReadToEnd(), "question");
  served.Write("answer");
  served.EndWriting();
  EXPECT_EQ(client.ReadToEnd(), "answer");
  EXPECT_FALSE(client.was_reset());
}

// More streams than pipes, so that some are spliced and some copied.
TEST_F(RelayTest, KeepsConcurrentStreamsWholeAndApart) {
  Start(server_.port());
  std::vector<std::jthread> threads;
  for (int seed = 0; seed < 8; ++seed) {
    auto client = std::make_shared<Peer>(Peer::Connect(port_));
    auto served = std::make_shared<Peer>(server_.Accept());
    for (int way = 0; way < 2; ++way) {
      const auto bytes =
          std::make_shared<std::string>(Noise(6 << 20, 2 * seed + way));
      threads.emplace_back([client, bytes] {
        client->Write(*bytes);
        client->EndWriting();
      });
      threads.emplace_back(
          [served, bytes] { EXPECT_TRUE(served->ReadToEnd() == *bytes); });
      std::swap(client, served);
    }
  }
}

TEST_F(RelayTest, SlowReadersHoldBackOnlyTheirOwnWriters) {
  Start(server_.port());
  constexpr size_t kLimit = 256 << 20;
  struct Stalled {
    Peer client;
    Peer served;
    size_t written = 0;
  };
  std::vector<Stalled> stalled;
  for (int i = 0; i < 6; ++i) {
    stalled.push_back({Peer::Connect(port_), server_.Accept()});
    stalled.back().written = WriteUntilStalled(stalled.back().client, kLimit);
    ASSERT_LT(stalled.back().written, kLimit);
  }
  while (!stalled.empty()) {
    stalled.back().client.EndWriting();
    EXPECT_EQ(stalled.back().served.ReadToEnd().size(), stalled.back().written);
    stalled.pop_back();
  }
}

// SIGPIPE would end this process.
TEST_F(RelayTest, SurvivesAReaderThatLeaves) {
  Start(server_.port());
  for (int i = 0; i < 4; ++i) {
    Peer client = Peer::Connect(port_);
    Peer served = server_.Accept();
    client.EndWriting();
    EXPECT_EQ(served.ReadToEnd(), "");
    WriteUntilStalled(served, 256 << 20);
    client.Reset();
    pollfd broken{.fd = served.socket().get()};
    EXPECT_EQ(poll(&broken, 1, 60'000), 1);
  }
  // What was left in a pipe reaches nobody else.
  Peer client = Peer::Connect(port_);
  server_.Accept().Write("fresh");
  EXPECT_EQ(client.ReadToEnd(), "fresh");
}

TEST_F(RelayTest, PassesOnAReset) {
  Start(server_.port());
  Peer client = Peer::Connect(port_);
  Peer served = server_.Accept();
  served.Write("half");
  EXPECT_EQ(client.Read(4), "half");
  served.Reset();
  EXPECT_EQ(client.ReadToEnd(), "");
  EXPECT_TRUE(client.was_reset());
}

TEST_F(RelayTest, StepsOverUrgentData) {
  Start(server_.port());
  Peer client = Peer::Connect(port_);
  client.Write("before");
  ASSERT_EQ(send(client.socket().get(), "!", 1, MSG_OOB), 1);
  client.Write("after");
  EXPECT_EQ(server_.Accept().Read(11), "beforeafter");
}

TEST_F(RelayTest, FindsAServerInTheOtherFamily) {
  if (!MachineHasIpv6()) GTEST_SKIP() << "this machine has no ::1";
  const TestServer server({kLoopbackV6});
  Start(server.port());
  Peer client = Peer::Connect(port_);
  server.Accept().Write("six");
  EXPECT_EQ(client.ReadToEnd(), "six");
}

TEST_F(RelayTest, ResetsAClientWhenNobodyListens) {
  shutdown(server_.socket().get(), SHUT_RDWR);
  Start(server_.port());
  Peer client = Peer::Connect(port_);
  EXPECT_EQ(client.ReadToEnd(), "");
  EXPECT_TRUE(client.was_reset());
}

TEST_F(RelayTest, ConnectionsOverTheLimitWaitTheirTurn) {
  limits_.connections = 1;
  Start(server_.port());
  Peer first = Peer::Connect(port_);
  Peer served = server_.Accept();
  Peer second = Peer::Connect(port_);
  second.Write("second");
  // Each round trip is at least two turns of the loop.
  for (int i = 0; i < 5; ++i) {
    first.Write("x");
    served.Write(served.Read(1));
    EXPECT_EQ(first.Read(1), "x");
  }
  EXPECT_FALSE(server_.HasCaller());
  first.Reset();
  EXPECT_EQ(server_.Accept().Read(6), "second");
}

TEST_F(RelayTest, EndsAnIdleConnection) {
  limits_.port_idle_time = absl::Milliseconds(50);
  Start(server_.port());
  Peer client = Peer::Connect(port_);
  EXPECT_EQ(client.ReadToEnd(), "");
  EXPECT_TRUE(client.was_reset());
}

TEST_F(RelayTest, DeliversWhatWasSentJustBeforeTheEnd) {
  // Many wait before the gateway starts, so it ends before it has taken all.
  constexpr int kCallers = 100;
  ASSERT_OK_AND_ASSIGN(Listener listener,
                       Listener::Open(kHostNetwork, {kLoopbackV4}));
  for (int i = 0; i < kCallers; ++i) {
    Peer::Connect(listener.endpoint().port).Write("last words");
  }
  Gateway::Options options{.limits = {.drain_time = absl::Minutes(1)}};
  options.doors.push_back(
      {Door::kOutward, std::move(listener), server_.port()});
  EXPECT_TRUE(Gateway::Start(std::move(options)).ok());
  for (int i = 0; i < kCallers; ++i) {
    ASSERT_TRUE(server_.HasCaller());
    ASSERT_EQ(server_.Accept().ReadToEnd(), "last words");
  }
}

TEST_F(RelayTest, FreesItsPortDespiteOpenConnections) {
  limits_.drain_time = absl::Milliseconds(10);
  Start(server_.port());
  Peer client = Peer::Connect(port_);
  const Peer served = server_.Accept();
  EXPECT_FALSE(Listener::Probe({kLoopbackV4, port_}).ok());
  gateway_.reset();
  EXPECT_OK(Listener::Probe({kLoopbackV4, port_}));
  EXPECT_EQ(client.ReadToEnd(), "");
}

TEST(ListenerTest, FreesItsPortThoughACopyIsOpen) {
  auto listener = Listener::Open(kHostNetwork, {kLoopbackV4});
  ASSERT_OK(listener);
  const Endpoint endpoint = listener->endpoint();
  ASSERT_OK_AND_ASSIGN(const Handle copy,
                       Handle::Duplicate(listener->socket().get()));
  {
    const Listener closed = *std::move(listener);
  }
  EXPECT_OK(Listener::Probe(endpoint));
}

}  // namespace
}  // namespace bailiff::net
