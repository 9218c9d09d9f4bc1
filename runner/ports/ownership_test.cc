#include "runner/ports/ownership.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <memory>
#include <optional>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "runner/ports/run_network.h"
#include "sandbox/net/owners/socket_holders.h"
#include "tests/network/peers.h"
#include "tests/support/matchers.h"

namespace bailiff {
namespace {

using net::kLoopbackV4;
using net::kLoopbackV6;
using net::Peer;
using net::TestServer;

// A job on the host's network: an init, whose grandchild holds every socket
// that was open when the job was made.
class ForkedJob {
 public:
  explicit ForkedJob(bool hide_descriptors = false) {
    Pipe started = *Pipe::Create();
    Pipe leash = *Pipe::Create();
    init_ = fork();
    if (init_ == 0) {
      leash.write.Close();
      if (fork() == 0 && fork() == 0) {
        Hold(started.write, leash.read, hide_descriptors);
      }
      // Only the grandchild keeps the sockets.
      close_range(3, ~0U, 0);
      wait(nullptr);
      _exit(0);
    }
    started.write.Close();
    EXPECT_EQ(read(started.read.get(), &holder_, sizeof holder_),
              sizeof holder_);
    // The pipe ends when the two parents have closed their copies.
    char none = 0;
    EXPECT_EQ(read(started.read.get(), &none, 1), 0);
    leash_ = std::move(leash.write);
    claim_.set_init_pid(init_);
    claim_.set_init_start_time(net::ProcessStartTime(init_).value_or(0));
  }

  ~ForkedJob() {
    End();
    waitpid(init_, nullptr, 0);
  }

  void End() { leash_.Close(); }
  pid_t holder() const { return holder_; }
  const PortClaim& claim() const { return claim_; }

 private:
  [[noreturn]] static void Hold(Handle& started, const Handle& leash,
                                bool hide) {
    prctl(PR_SET_NAME, ") Z 1 (");
    if (hide) prctl(PR_SET_DUMPABLE, 0);
    const pid_t self = getpid();
    if (write(started.get(), &self, sizeof self) < 0) _exit(1);
    started.Close();
    char none = 0;
    _exit(read(leash.get(), &none, 1) == 0 ? 0 : 1);
  }

  pid_t init_ = 0;
  pid_t holder_ = 0;
  Handle leash_;
  PortClaim claim_;
};

v1::PortStatus OwnerOf(uint16_t port, const ForkedJob& job,
                       absl::string_view asker = "job") {
  return *CheckPortOwner(port, {{"job", job.claim()}}, asker);
}

absl::Status LookOnce(const ForkedJob& job, uint16_t port) {
  return WaitForListener(job.claim(), port, absl::InfinitePast()).status();
}

TEST(OwnershipTest, AJobOwnsWhatItsDescendantsHold) {
  for (const char* text : {"127.0.0.1", "0.0.0.0", "::1", "::"}) {
    SCOPED_TRACE(text);
    const net::IpAddress address = *net::IpAddress::Parse(text);
    if (!address.is_v4() && !net::MachineHasIpv6()) continue;
    std::optional<TestServer> server(std::in_place, net::Endpoint{address});
    const uint16_t port = server->port();
    std::optional<ForkedJob> job(std::in_place);
    server.reset();

    EXPECT_OK(LookOnce(*job, port));
    ASSERT_OK_AND_ASSIGN(const auto listening, ListeningPorts(job->claim()));
    ASSERT_EQ(listening.size(), 1);
    EXPECT_EQ(listening[0].host(), port);
    const v1::PortStatus status = OwnerOf(port, *job);
    EXPECT_EQ(status.owner(), v1::PortStatus::THIS_JOB);
    EXPECT_EQ(status.pid(), job->holder());
    EXPECT_EQ(status.program(), "ports_test");
    EXPECT_EQ(OwnerOf(port, *job, "other").owner(), v1::PortStatus::OTHER_JOB);
    EXPECT_EQ(OwnerOf(port, *job, "other").job_id(), "job");

    const PortClaim claim = job->claim();
    job.reset();
    EXPECT_EQ(CheckPortOwner(port, {{"job", claim}}, "job")->owner(),
              v1::PortStatus::FREE);
    EXPECT_THAT(ListeningPorts(claim), IsOkAndHolds(testing::IsEmpty()));
  }
}

TEST(OwnershipTest, AStrangerIsNeverTakenForTheJob) {
  const ForkedJob job;
  const TestServer stranger;
  EXPECT_TRUE(absl::IsDeadlineExceeded(LookOnce(job, stranger.port())));
  const v1::PortStatus status = OwnerOf(stranger.port(), job);
  EXPECT_EQ(status.owner(), v1::PortStatus::FOREIGN);
  EXPECT_EQ(DescribeHolder(status),
            absl::StrCat("pid ", getpid(), " (ports_test)"));
  EXPECT_FALSE(stranger.HasCaller());
}

TEST(OwnershipTest, APortSharedWithAStrangerIsNotTheJobs) {
  for (const char* text : {"127.0.0.1", "0.0.0.0", "::1"}) {
    SCOPED_TRACE(text);
    const net::IpAddress address = *net::IpAddress::Parse(text);
    if (!address.is_v4() && !net::MachineHasIpv6()) continue;
    const uint16_t port = net::FreePort();
    std::optional<TestServer> server(std::in_place,
                                     net::Endpoint{kLoopbackV4, port}, true);
    const ForkedJob job;
    server.emplace(net::Endpoint{address, port}, true);
    EXPECT_TRUE(absl::IsDeadlineExceeded(LookOnce(job, port)));
    EXPECT_EQ(OwnerOf(port, job).owner(), v1::PortStatus::FOREIGN);
    server.reset();
    EXPECT_OK(LookOnce(job, port));
  }
}

TEST(OwnershipTest, AHiddenHolderIsUnknown) {
  if (geteuid() == 0) GTEST_SKIP() << "no process can hide from root";
  std::optional<TestServer> server(std::in_place);
  const uint16_t port = server->port();
  const ForkedJob job(/*hide_descriptors=*/true);
  server.reset();
  EXPECT_EQ(OwnerOf(port, job).owner(), v1::PortStatus::UNKNOWN);
  EXPECT_TRUE(absl::IsDeadlineExceeded(LookOnce(job, port)));
}

TEST(OwnershipTest, AReusedProcessIdProvesNothing) {
  const TestServer server;
  const ForkedJob job;
  PortClaim stale = job.claim();
  stale.set_init_start_time(stale.init_start_time() - 1);
  EXPECT_OK(LookOnce(job, server.port()));
  EXPECT_TRUE(absl::IsAborted(
      WaitForListener(stale, server.port(), absl::InfinitePast()).status()));
}

TEST(OwnershipTest, AWaitEndsWithTheJobOrTheToken) {
  ForkedJob job;
  const uint16_t port = net::FreePort();
  const auto wait = [&](const std::stop_token& stop) {
    return WaitForListener(job.claim(), port, absl::InfiniteFuture(), stop);
  };
  {
    const std::jthread cancelled([&](const std::stop_token& stop) {
      EXPECT_THAT(wait(stop), FailsWith("cancelled"));
    });
  }
  const std::jthread aborted(
      [&] { EXPECT_THAT(wait({}), FailsWith("the job ended")); });
  job.End();
}

TEST(OwnershipTest, RefusesANumberThatIsNoPort) {
  EXPECT_THAT(CheckPortOwner(65536 + 80, {}, ""), FailsWith("not a port"));
  EXPECT_THAT(WaitForListener({}, 0, absl::Now()), FailsWith("not a port"));
}

absl::StatusOr<std::shared_ptr<RunNetwork>> ReserveFor(
    const std::string& settings, bool own_network = true,
    std::vector<uint32_t> siblings = {}) {
  return RunNetwork::Reserve({.settings = TextProto(settings),
                              .sibling_ports = std::move(siblings),
                              .own_network = own_network});
}

TEST(ReserveTest, NamesAStrangerWithoutConnectingToIt) {
  for (const char* text : {"127.0.0.1", "0.0.0.0", "::1", "::"}) {
    const net::IpAddress address = *net::IpAddress::Parse(text);
    if (!address.is_v4() && !net::MachineHasIpv6()) continue;
    const uint16_t port = net::FreePort();
    const TestServer stranger({address, port}, /*reuse_port=*/true);
    for (const bool own_network : {true, false}) {
      const auto network =
          ReserveFor(absl::StrCat("listen_port: ", port), own_network);
      EXPECT_EQ(network.status(), absl::AlreadyExistsError(absl::StrCat(
                                      "port ", port, " is in use by pid ",
                                      getpid(), " (ports_test)")))
          << text;
    }
    EXPECT_FALSE(stranger.HasCaller());
  }
}

TEST(ReserveTest, HoldsThePortFromReserveUntilClose) {
  ASSERT_OK_AND_ASSIGN(const auto first, ReserveFor("publish { inside: 80 }"));
  const uint32_t port = first->published().at(0).host();
  const std::string same = absl::StrCat("listen_port: ", port);
  EXPECT_THAT(ReserveFor(same), FailsWith("in use"));
  EXPECT_EQ(CheckPortOwner(port, {{"a", first->claim()}}, "a")->owner(),
            v1::PortStatus::THIS_JOB);
  ASSERT_OK_AND_ASSIGN(const auto sibling, ReserveFor(same, true, {port}));
  EXPECT_TRUE(sibling->published().empty());
  first->Close();
  ASSERT_OK_AND_ASSIGN(const auto next, ReserveFor(same, true, {port}));
  EXPECT_EQ(next->published().size(), 1);
}

TEST(ReserveTest, PublishesOnBothLoopbackAddresses) {
  const TestServer server;
  ASSERT_OK_AND_ASSIGN(
      const auto network,
      ReserveFor(absl::StrCat("publish { inside: ", server.port(), " }")));
  EXPECT_THAT(network->Attach(std::make_shared<net::SameNetwork>()),
              IsOkAndHolds(testing::IsEmpty()));
  for (const net::IpAddress& address : {kLoopbackV4, kLoopbackV6}) {
    if (!address.is_v4() && !net::MachineHasIpv6()) continue;
    Peer client = Peer::Connect(network->published().at(0).host(), address);
    server.Accept().Write("hello");
    EXPECT_EQ(client.ReadToEnd(), "hello");
  }
}

TEST(ReserveTest, SaysWhatNeedsANamespace) {
  for (const char* settings :
       {"allow_host: 'a.test'", "deny_host: 'a.test'", "unlisted_host: ASK",
        "publish { inside: 80 }", "publish { inside: 80 host: 8080 }"}) {
    const auto network = ReserveFor(settings, /*own_network=*/false);
    EXPECT_THAT(
        network.ok()
            ? (*network)->Attach(std::make_shared<net::SameNetwork>()).status()
            : network.status(),
        FailsWith("needs a network namespace"));
  }
}

}  // namespace
}  // namespace bailiff
