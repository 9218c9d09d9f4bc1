#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/jobs/job_site.h"

namespace bailiff {
namespace {

using JobPorts = EitherKind;
INSTANTIATE_TEST_SUITE_P(Detached, JobPorts, testing::Bool());

constexpr char kPublishAny[] =
    "default_verdict: ALLOW network { publish { inside: 3000 host: 0 } }";
constexpr char kServe[] = "python3 -m http.server 3000 -b 127.0.0.1";
constexpr char kAwaitServer[] = "port: 3000 timeout_ms: 30000";

v1::PortStatus OwnerOf(JobHost& host, uint32_t port, const std::string& id) {
  return host->CheckPort(About(id, absl::StrCat("port: ", port)))
      .value()
      .status();
}

Handle ListenAsStranger(uint16_t port) {
  Handle stranger(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET,
                      .sin_port = htons(port),
                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  EXPECT_EQ(bind(stranger.get(), reinterpret_cast<sockaddr*>(&address),
                 sizeof address),
            0);
  EXPECT_EQ(listen(stranger.get(), 1), 0);
  return stranger;
}

uint32_t PortOf(const Handle& listener) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

TEST_P(JobPorts, AServerIsAwaitedListedReachedAndFreed) {
  scratch_.Write("ws/page", "served");
  JobHost host(scratch_, kPublishAny);
  const std::string id = host.Start(kServe, Kind());
  ASSERT_OK_AND_ASSIGN(const auto waited,
                       host->WaitForPort(About(id, kAwaitServer)));
  ASSERT_TRUE(waited.ready());
  const uint32_t port = waited.port().host();
  const v1::Job job = host.Get(id);
  ASSERT_EQ(job.listening_ports_size(), 1);
  EXPECT_EQ(job.listening_ports(0).host(), port);

  // It has the same port inside, and another on the host.
  const std::string second = host.Start("sleep 99", Kind());
  EXPECT_NE(host.Get(second).published_ports(0).host(), port);
  EXPECT_TRUE(host->WaitForPort(About(second, "port: 3000 timeout_ms: 50"))
                  .value()
                  .timed_out());
  EXPECT_EQ(OwnerOf(host, port, id).owner(), v1::PortStatus::THIS_JOB);
  EXPECT_EQ(OwnerOf(host, port, second).owner(), v1::PortStatus::OTHER_JOB);
  EXPECT_EQ(OwnerOf(host, port, second).job_id(), id);
  host.Stop(second);

  const std::string fetch = absl::StrCat("curl -s localhost:", port, "/page");
  EXPECT_EQ(host.Output(host.Start(fetch, Kind())), "served");
  JobHost stranger(scratch_, kAllowAll, {.owner_key = "stranger"});
  EXPECT_EQ(stranger.Output(stranger.Start(fetch, Kind())), "");
  EXPECT_EQ(OwnerOf(stranger, port, "").owner(), v1::PortStatus::FOREIGN);

  host.Stop(id);
  EXPECT_EQ(OwnerOf(host, port, id).owner(), v1::PortStatus::FREE);
  EXPECT_THAT(host->SiblingPorts(), testing::IsEmpty());
}

TEST_P(JobPorts, TheWaitEndsWithTheJob) {
  JobHost host(scratch_, kPublishAny);
  ASSERT_OK_AND_ASSIGN(
      const auto waited,
      host->WaitForPort(
          About(host.Start("sleep 0.1; exit 1", Kind()), kAwaitServer)));
  EXPECT_FALSE(waited.ready());
  EXPECT_FALSE(waited.timed_out());
  EXPECT_EQ(waited.job().state(), v1::Job::FAILED);
}

TEST_P(JobPorts, AStrangerOnThePortFailsTheStart) {
  const Handle stranger = ListenAsStranger(0);
  const uint32_t port = PortOf(stranger);

  JobHost host(scratch_,
               absl::StrCat(kAllowAll, "network { listen_port: ", port, " }"));
  ASSERT_OK_AND_ASSIGN(const auto started, host.TryStart("touch x", Kind()));
  EXPECT_EQ(started.job().state(), v1::Job::FAILED);
  EXPECT_THAT(started.job().result().message(),
              testing::HasSubstr(absl::StrCat(port)));
  EXPECT_FALSE(scratch_.Exists("ws/x"));
  EXPECT_EQ(OwnerOf(host, port, "").pid(), getpid());
}

TEST_F(JobSite, ALaterRunnerHasTheOwnersPortsWhileTheirJobsLive) {
  const std::string id =
      JobHost(scratch_, kPublishAny).Start("sleep 99", "detached: true");
  JobHost later(scratch_);
  EXPECT_THAT(later->SiblingPorts(),
              testing::ElementsAre(later.Get(id).published_ports(0).host()));
  KillSupervisor(id);
  EXPECT_THAT(later->SiblingPorts(), testing::IsEmpty());
}

TEST_P(JobPorts, AStrangerOnAnUnreservedPortIsNoSibling) {
  const uint32_t port = PortOf(ListenAsStranger(0));
  JobHost host(scratch_, absl::StrCat(kAllowAll, "network { listen_port: ",
                                      port, " share_host_network: true }"));
  host.Start("sleep 99", Kind());
  EXPECT_THAT(host->SiblingPorts(), testing::ElementsAre(port));
  const Handle stranger = ListenAsStranger(port);
  EXPECT_THAT(host->SiblingPorts(), testing::IsEmpty());
}

TEST_P(JobPorts, AJobIsToldThatAnEarlierOneHasItsPort) {
  const uint32_t port = PortOf(ListenAsStranger(0));
  const Collected<absl::Status> told;
  JobHost host(scratch_,
               absl::StrCat(kAllowAll, "network { listen_port: ", port, " }"),
               {.diagnostics = [told](const absl::Status& status) {
                 told.Add(status);
               }});
  const std::string first = host.Start("sleep 99", Kind());
  EXPECT_THAT(told.all(), testing::IsEmpty());
  const std::string second = host.Start("sleep 99", Kind());
  EXPECT_THAT(told.all(), testing::ElementsAre(FailsWith("an earlier job")));
  EXPECT_THAT(
      host->WaitForPort(About(
          second, absl::StrCat("port: ", port, " timeout_ms: ", kAmpleMs))),
      FailsWith("leads to job " + first));
  host.Stop(second);
  host.Stop(first);
  host.Wait(host.Start("true", Kind() + "wait_ms: 30000"));
  EXPECT_EQ(told.all().size(), 1);
}

}  // namespace
}  // namespace bailiff
