#include <unistd.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "bailiff/jobs.h"
#include "sandbox/net/socket.h"
#include "tests/network/network_test.h"
#include "tests/network/peers.h"

namespace bailiff {
namespace {

using net::Peer;
using testing::HasSubstr;

// Says its last argument to each client.
constexpr absl::string_view kGreeter = R"(
import socket, sys
address, port, word = sys.argv[1:]
family = socket.AF_INET6 if ":" in address else socket.AF_INET
server = socket.create_server((address, int(port)), family=family)
while True:
    with server.accept()[0] as client:
        client.sendall(word.encode())
)";

class PublishedTest : public NetworkTest {
 protected:
  PublishedTest() { scratch_.Write("ws/greet.py", kGreeter); }

  std::string ListenPort() const {
    return absl::StrCat("network { listen_port: ", port_, " }");
  }

  static std::string Greet(uint32_t port, absl::string_view word = "hello",
                           absl::string_view address = "127.0.0.1") {
    return absl::StrCat("python3 greet.py ", address, " ", port, " ", word);
  }

  static std::string Listen(uint32_t port) {
    return absl::StrCat("curl -sS telnet://localhost:", port);
  }

  absl::StatusOr<v1::StartJobResponse> TryStart(const std::string& command) {
    v1::StartJobRequest request;
    request.mutable_run()->set_command(command);
    return runner_->jobs().StartJob(request);
  }

  std::string Start(const std::string& command) {
    const auto started = TryStart(command);
    EXPECT_OK(started);
    return started.ok() ? started->job().id() : "";
  }

  absl::StatusOr<v1::WaitForPortResponse> Wait(const std::string& id,
                                               uint32_t port,
                                               int timeout_ms = 60'000) {
    return runner_->jobs().WaitForPort(TextProto(absl::StrCat(
        "job_id: '", id, "' port: ", port, " timeout_ms: ", timeout_ms)));
  }

  // The host's port, or 0.
  uint32_t Ready(const std::string& id, uint32_t port) {
    const auto waited = Wait(id, port);
    EXPECT_OK(waited);
    if (!waited.ok()) return 0;
    EXPECT_TRUE(waited->ready()) << waited->DebugString();
    return waited->port().host();
  }

  v1::PortStatus Check(const std::string& id) {
    const auto checked = runner_->jobs().CheckPort(
        TextProto(absl::StrCat("job_id: '", id, "' port: ", port_)));
    EXPECT_OK(checked);
    return checked.ok() ? checked->status() : v1::PortStatus();
  }

  void Stop(const std::string& id) {
    EXPECT_OK(runner_->jobs().StopJob(TextProto("job_id: '" + id + "'")));
  }

  const uint16_t port_ = net::FreePort();
};

TEST_F(PublishedTest, EitherAddressLeadsToWhicheverTheJobBound) {
  ASSERT_OK(Configure(ListenPort()));
  for (const char* bound : {"127.0.0.1", "0.0.0.0", "::1"}) {
    SCOPED_TRACE(bound);
    if (bound[0] == ':' && !net::MachineHasIpv6()) continue;
    const std::string id = Start(Greet(port_, "hello", bound));
    ASSERT_EQ(Ready(id, port_), port_);
    EXPECT_EQ(Peer::Connect(port_).ReadToEnd(), "hello");
    if (net::MachineHasIpv6()) {
      EXPECT_EQ(Peer::Connect(port_, net::kLoopbackV6).ReadToEnd(), "hello");
    }
    // A wildcard on the host would have taken this address too.
    EXPECT_OK(net::Listener::Probe({net::IpAddress::V4(0x7f000002), port_}));
    Stop(id);
    EXPECT_OK(net::Listener::Probe({net::kLoopbackV4, port_}));
  }
}

TEST_F(PublishedTest, TwoJobsListenOnOneNumber) {
  ASSERT_OK(Configure("network { publish { inside: 3000 host: 0 } }"));
  const std::string one = Start(Greet(3000, "one"));
  const std::string two = Start(Greet(3000, "two"));
  const uint32_t first = Ready(one, 3000);
  const uint32_t second = Ready(two, 3000);
  ASSERT_TRUE(first != 0 && second != 0);
  EXPECT_EQ(Ready(one, first), first);
  EXPECT_EQ(Peer::Connect(first).ReadToEnd(), "one");
  EXPECT_EQ(Peer::Connect(second).ReadToEnd(), "two");
  EXPECT_EQ(OutputOf(Listen(first) + "; " + Listen(second)), "onetwo");
}

TEST_F(PublishedTest, ALaterCommandNeverReachesTheNextHolder) {
  ASSERT_OK(Configure(ListenPort()));
  const std::string server = Start(Greet(port_));
  ASSERT_EQ(Ready(server, port_), port_);
  v1::StartJobRequest later;
  later.mutable_run()->set_command("read -r; " + Listen(port_));
  later.set_open_input(true);
  ASSERT_OK_AND_ASSIGN(const auto client, runner_->jobs().StartJob(later));
  const std::string job = "job_id: '" + client.job().id() + "'";
  // The port that leads to the server is not one that this job listens on.
  EXPECT_THAT(Wait(client.job().id(), port_), FailsWith("leads to job"));

  Stop(server);
  const net::TestServer stranger({net::kLoopbackV4, port_});
  ASSERT_OK(runner_->jobs().WriteInput(TextProto(job + " close: true")));
  ASSERT_OK(runner_->jobs().WaitJob(TextProto(job + " timeout_ms: 30000")));
  EXPECT_FALSE(stranger.HasCaller());
}

TEST_F(PublishedTest, APortThatIsNotPublishedIsNotReady) {
  ASSERT_OK(Configure(""));
  const std::string id = Start(Greet(port_));
  const net::TestServer stranger({net::kLoopbackV4, port_});
  EXPECT_THAT(Wait(id, port_), FailsWith("add: network { listen_port: "));
  ASSERT_OK_AND_ASSIGN(const auto got, runner_->jobs().GetJob(
                                           TextProto("job_id: '" + id + "'")));
  ASSERT_EQ(got.job().listening_ports_size(), 1);
  EXPECT_EQ(got.job().listening_ports(0).inside(), port_);
  EXPECT_EQ(got.job().listening_ports(0).host(), 0);
  EXPECT_FALSE(stranger.HasCaller());
}

// The same checks, whichever network the job is in.
class EveryNetworkTest : public PublishedTest,
                         public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    ASSERT_OK(Configure(
        absl::StrCat("network { listen_port: ", port_, " ", GetParam(), " }")));
  }
};

INSTANTIATE_TEST_SUITE_P(
    Networks, EveryNetworkTest,
    testing::Values("", "share_host_network: true",
                    "} sandbox { minimum: REDUCED maximum: REDUCED"));

TEST_P(EveryNetworkTest, APortIsItsJobsUntilStopReturns) {
  EXPECT_EQ(Check("").owner(), v1::PortStatus::FREE);
  const std::string id = Start(Greet(port_));
  ASSERT_EQ(Ready(id, port_), port_);
  const v1::PortStatus status = Check(id);
  EXPECT_EQ(status.owner(), v1::PortStatus::THIS_JOB);
  EXPECT_THAT(status.program(), HasSubstr("python3"));
  const std::string other = Start("sleep 100");
  EXPECT_EQ(Check(other).owner(), v1::PortStatus::OTHER_JOB);
  EXPECT_EQ(Check(other).job_id(), id);
  // With a network of its own it is told at once, and else the wait runs out.
  EXPECT_FALSE(
      Wait(other, port_, 1).value_or(v1::WaitForPortResponse()).ready());
  EXPECT_EQ(OutputOf(Listen(port_)), "hello");
  Stop(id);
  EXPECT_EQ(Check(other).owner(), v1::PortStatus::FREE);
}

TEST_P(EveryNetworkTest, AStrangerStopsTheStart) {
  const net::TestServer stranger(
      {net::MachineHasIpv6() ? net::kLoopbackV6 : net::kLoopbackV4, port_});
  const auto started = TryStart("touch ran");
  EXPECT_THAT(
      started.ok() ? started->DebugString() : started.status().ToString(),
      HasSubstr(absl::StrCat("port ", port_, " is in use by pid ", getpid(),
                             " (network_test)")));
  EXPECT_EQ(Check("").owner(), v1::PortStatus::FOREIGN);
  EXPECT_FALSE(stranger.HasCaller());
  EXPECT_FALSE(scratch_.Exists("ws/ran"));
}

TEST_P(EveryNetworkTest, AWaitEndsAtItsLimitOrWithTheJob) {
  const std::string id = Start("sleep 100");
  ASSERT_OK_AND_ASSIGN(const auto early, Wait(id, port_, 50));
  EXPECT_TRUE(early.timed_out());
  Stop(id);
  ASSERT_OK_AND_ASSIGN(const auto ended, Wait(Start("sleep 0.1"), port_));
  EXPECT_FALSE(ended.ready());
  EXPECT_FALSE(ended.timed_out());
}

}  // namespace
}  // namespace bailiff
