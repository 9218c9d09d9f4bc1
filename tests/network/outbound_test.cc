#include <sys/socket.h>

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "base/file.h"
#include "tests/network/network_test.h"
#include "tests/network/peers.h"

namespace bailiff {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// Serves the scratch folder "out". As an upstream proxy, it does so for every
// host.
class Website {
 public:
  explicit Website(const Scratch& scratch)
      : scratch_(scratch), thread_([this] { Serve(); }) {}
  ~Website() { shutdown(server_.socket().get(), SHUT_RDWR); }

  uint16_t port() const { return server_.port(); }

  // Every request's head since the last call.
  std::string TakeLog() {
    const absl::MutexLock lock(&mutex_);
    return std::exchange(log_, "");
  }

 private:
  void Serve() {
    while (true) {
      net::Peer client(Handle(
          accept4(server_.socket().get(), nullptr, nullptr, SOCK_CLOEXEC)));
      if (!client.socket().valid()) return;
      std::string head = ReadHead(client);
      if (head.starts_with("CONNECT ")) {
        client.Write("HTTP/1.1 200 OK\r\n\r\n");
        head = ReadHead(client);
      }
      if (!head.empty()) client.Write(Respond(head));
    }
  }

  std::string ReadHead(net::Peer& client) {
    std::string head = client.ReadThrough();
    const absl::MutexLock lock(&mutex_);
    log_ += head;
    return head;
  }

  std::string Respond(const std::string& head) const {
    std::string path = head.substr(head.find(' ') + 1);
    if (path.starts_with("http://")) path.erase(0, path.find('/', 7));
    path.erase(path.find_first_of("? "));
    const std::string body = scratch_.Read("out" + path);
    return absl::StrCat("HTTP/1.1 ", body.empty() ? "404 Not Found" : "200 OK",
                        "\r\nConnection: close\r\nContent-Length: ",
                        body.size(), "\r\n\r\n", body);
  }

  const Scratch& scratch_;
  net::TestServer server_;
  absl::Mutex mutex_;
  std::string log_;
  std::jthread thread_;
};

std::vector<std::string> RefusedHosts(const v1::RunResult& result) {
  std::vector<std::string> hosts;
  for (const v1::Violation& violation : result.violations()) {
    if (violation.kind() == v1::Violation::NETWORK) {
      hosts.push_back(violation.subject());
    }
  }
  return hosts;
}

class OutboundTest : public NetworkTest {
 protected:
  OutboundTest() { scratch_.Write("out/f", "blue"); }

  // With the site's port for each $0.
  std::string WithPort(absl::string_view text) const {
    return absl::Substitute(text, site_.port());
  }

  void UseSiteAsUpstream() {
    for (const char* name : {"http_proxy", "https_proxy"}) {
      options_.host->environment[name] =
          WithPort("http://me:canary@127.0.0.1:$0");
    }
  }

  Website site_{scratch_};
};

TEST_F(OutboundTest, OnlyAGrantedPortIsReached) {
  const net::TestServer other;
  const std::string fetch = WithPort("curl -sS http://localhost:$0/f");
  ASSERT_OK(Configure(""));
  EXPECT_THAT(OutputOf(fetch), HasSubstr("Failed to connect"));
  ASSERT_OK(Configure(WithPort("network { connect_port: $0 }")));
  EXPECT_EQ(OutputOf(fetch), "blue");
  EXPECT_THAT(OutputOf(absl::StrCat("curl -sS 127.0.0.1:", other.port())),
              HasSubstr("Failed to connect"));
  EXPECT_FALSE(other.HasCaller());
}

TEST_F(OutboundTest, CurlPassesInEachProtocolAndOnlyThroughTheProxy) {
  ASSERT_OK(Configure(
      WithPort("network { allow_host: ['localhost:$0', '127.0.0.1:$0'] }")));
  for (const std::string how :
       {"", "--proxytunnel", "-x socks5h://${http_proxy#http://}"}) {
    SCOPED_TRACE(how);
    const std::string curl = "curl -sS --noproxy '' " + how;
    EXPECT_EQ(OutputOf(curl + WithPort(" http://LocalHost:$0/f")), "blue");
    site_.TakeLog();
    const v1::RunResult refused =
        RunCommand(curl + WithPort(" --fail http://other.test:$0/f"));
    EXPECT_NE(refused.exit_code(), 0);
    EXPECT_THAT(RefusedHosts(refused), ElementsAre(WithPort("other.test:$0")));
    EXPECT_EQ(site_.TakeLog(), "");
  }
  // Only an entry with a port opens a way past the proxy.
  const std::string direct = WithPort("curl -sS --noproxy '*' 127.0.0.1:$0/f");
  EXPECT_EQ(OutputOf(direct), "blue");
  ASSERT_OK(Configure("network { allow_host: ['localhost', '127.0.0.1'] }"));
  EXPECT_THAT(OutputOf(direct), HasSubstr("Failed to connect"));
}

TEST_F(OutboundTest, ANameForLoopbackNeedsTheAddressListed) {
  ASSERT_OK(Configure("network { allow_host: 'localhost' }"));
  EXPECT_THAT(OutputOf(WithPort("curl -si --noproxy '' http://localhost:$0/f")),
              AllOf(HasSubstr("403 Forbidden"), HasSubstr("a loopback address"),
                    HasSubstr("To allow it, add: network { allow_host: ")));
  EXPECT_EQ(site_.TakeLog(), "");
}

TEST_F(OutboundTest, AReusedConnectionReachesNoOtherHost) {
  UseSiteAsUpstream();
  ASSERT_OK(Configure("network { allow_host: 'a.test' }"));
  EXPECT_THAT(OutputOf("curl -sS -H 'Host: b.test' a.test/f b.test/f a.test/f"),
              testing::MatchesRegex("bluebailiff: refused: b.test:80 .*blue"));
  EXPECT_THAT(site_.TakeLog(), Not(HasSubstr("b.test")));
}

TEST_F(OutboundTest, TheUpstreamProxyGetsCredentialsThatTheCommandLacks) {
  UseSiteAsUpstream();
  ASSERT_OK(Configure("network { allow_host: '*.test' }"));
  for (const char* curl : {"curl -sS a.test/f", "curl -sSp a.test/f"}) {
    EXPECT_EQ(OutputOf(curl), "blue");
    EXPECT_THAT(site_.TakeLog(),
                HasSubstr("Proxy-Authorization: Basic bWU6Y2FuYXJ5\r\n"));
  }
  EXPECT_THAT(OutputOf("env"), AllOf(HasSubstr("HTTPS_PROXY=http://127.0.0.1:"),
                                     Not(HasSubstr("canary"))));
}

TEST_F(OutboundTest, GitClones) {
  scratch_.Setup(R"(
      git init -q ../source && cd ../source && echo green > g
      git add g && git commit -qm one && git clone -q --bare . ../out/r.git
      git -C ../out/r.git update-server-info)");
  UseSiteAsUpstream();
  ASSERT_OK(Configure("network { allow_host: ['git.test', '127.0.0.1'] }"));
  // In the private /tmp: a new repository's settings are protected files.
  EXPECT_EQ(
      OutputOf("git clone -q http://git.test/r.git /tmp/a && cat /tmp/a/g"),
      "green\n");
  EXPECT_EQ(
      OutputOf(WithPort("env -u no_proxy -u NO_PROXY git clone -q "
                        "http://127.0.0.1:$0/r.git /tmp/b && cat /tmp/b/g")),
      "green\n");
  const v1::RunResult refused =
      RunCommand("git clone -q https://other.test/r.git /tmp/c");
  EXPECT_THAT(TextOf(refused), HasSubstr("403"));
  EXPECT_THAT(RefusedHosts(refused), ElementsAre("other.test:443"));
}

TEST_F(OutboundTest, ARuleLetsNpmInstallAndNotNpmTest) {
  scratch_.Write("package/package.json", R"({"name":"dep","version":"1.0.0"})");
  scratch_.Write("package/g", "green");
  scratch_.Setup("tar -C .. -czf ../out/dep.tgz package");
  scratch_.Write("out/dep", R"({"name": "dep", "dist-tags": {"latest": "1.0.0"},
      "versions": {"1.0.0": {"name": "dep", "version": "1.0.0",
          "dist": {"tarball": "http://registry.test/dep.tgz"}}}})");
  scratch_.Write("ws/package.json", R"({"scripts": {"test": "env"}})");
  UseSiteAsUpstream();
  ASSERT_OK(Configure(R"(
      rule { verdict: ALLOW program: "npm" subcommand: "install"
             network { allow_host: "registry.test" } })"));
  const std::string install =
      "npm install dep --no-audit --no-update-notifier --registry ";

  const v1::RunResult refused = RunCommand(install + "http://other.test");
  EXPECT_THAT(TextOf(refused), HasSubstr("403"));
  EXPECT_THAT(RefusedHosts(refused), ElementsAre("other.test:80"));
  EXPECT_EQ(site_.TakeLog(), "");

  const v1::RunResult installed = RunCommand(install + "http://registry.test");
  EXPECT_EQ(scratch_.Read("ws/node_modules/dep/g"), "green")
      << TextOf(installed);
  EXPECT_THAT(RefusedHosts(installed), IsEmpty());
  ASSERT_EQ(installed.plan().grants_size(), 1);

  EXPECT_THAT(OutputOf("npm test --no-update-notifier"),
              AllOf(HasSubstr("npm_lifecycle_event=test"),
                    Not(HasSubstr("http_proxy"))));
}

TEST_F(OutboundTest, TheHostIsAskedOnceAboutAnUnlistedName) {
  UseSiteAsUpstream();
  const auto questions = std::make_shared<std::atomic<int>>(0);
  options_.approve = [questions](const v1::ApprovalRequest& request,
                                 const std::stop_token&) {
    ++*questions;
    return request.attempt().subject() == "yes.test:80";
  };
  ASSERT_OK(Configure("network { unlisted_host: ASK }"));
  const v1::RunResult result =
      RunCommand("curl -sf yes.test/f no.test/f yes.test/f no.test/f");
  EXPECT_EQ(TextOf(result), "blueblue");
  EXPECT_EQ(*questions, 2);
  EXPECT_THAT(RefusedHosts(result), ElementsAre("no.test:80"));
}

TEST_F(OutboundTest, AnUnansweredQuestionDoesNotOutlastTheRun) {
  UseSiteAsUpstream();
  const auto released = std::make_shared<absl::Notification>();
  std::stop_source stop;
  options_.approve = [released, stop](const v1::ApprovalRequest&,
                                      const std::stop_token&) {
    stop.request_stop();
    released->WaitForNotification();
    return true;
  };
  ASSERT_OK(Configure("network { unlisted_host: ASK }"));
  const auto result = runner_->Run(TextProto("command: 'curl a.test/f'"),
                                   {.stop = stop.get_token()});
  released->Notify();
  ASSERT_OK(result);
  EXPECT_EQ(result->outcome(), v1::RunResult::CANCELLED);
  EXPECT_EQ(site_.TakeLog(), "");
}

TEST_F(OutboundTest, ASharedNetworkIsListedAsUnconfined) {
  ASSERT_OK(Configure("network { share_host_network: true }"));
  const v1::RunResult result = RunCommand(WithPort("curl -sS 127.0.0.1:$0/f"));
  EXPECT_EQ(TextOf(result), "blue");
  EXPECT_THAT(result.guarantees().missing(),
              testing::Contains(v1::NETWORK_CONFINED));
}

}  // namespace
}  // namespace bailiff
