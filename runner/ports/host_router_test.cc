#include "runner/ports/host_router.h"

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "tests/support/matchers.h"

namespace bailiff::ports {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// Nothing here connects anywhere: the resolver is a table.
class HostRouterTest : public testing::Test {
 protected:
  void Configure(const std::string& settings, const Variables& variables = {}) {
    ASSERT_OK_AND_ASSIGN(options_.rules,
                         HostRules::Compile(TextProto(settings)));
    ASSERT_OK_AND_ASSIGN(options_.upstream,
                         UpstreamProxies::FromHost({variables}));
    options_.resolve = std::bind_front(&HostRouterTest::Resolve, this);
    options_.own_addresses = [] {
      return std::vector{*net::IpAddress::Parse("11.9.9.9")};
    };
    router_ = std::make_unique<HostRouter>(options_);
  }

  HostRouter::Addresses Resolve(const std::string& name) {
    const std::map<std::string, std::vector<const char*>> table = {
        {"a.test", {"11.0.0.1"}},
        {"both.test", {"2600::1", "2600::2", "11.0.0.1"}},
        {"mixed.test", {"127.0.0.1", "11.0.0.1", "11.0.0.2"}},
        {"inner.test", {"10.0.0.5"}},
        {"mapped.test", {"::ffff:127.0.0.1"}},
        {"self.test", {"11.9.9.9"}},
        {"proxy.test", {"10.0.0.8"}},
        {"localhost", {"127.0.0.1"}}};
    const absl::MutexLock lock(&mutex_);
    looked_up_.push_back(name);
    if (!table.contains(name)) return absl::UnavailableError("no such name");
    std::vector<net::IpAddress> addresses;
    for (const char* text : table.at(name)) {
      addresses.push_back(*net::IpAddress::Parse(text));
    }
    return addresses;
  }

  // The endpoints, or the error.
  std::string Go(const std::string& host, uint16_t port = 443) {
    const auto route =
        router_->Route({host, port, port != 80}, stop_.get_token());
    if (!route.ok()) return std::string(route.status().message());
    std::string text = route->upstream ? "via " : "";
    for (const net::Endpoint& to : route->endpoints)
      text += to.ToString() + " ";
    return text + route->authorization;
  }

  HostRouter::Options options_;
  std::unique_ptr<HostRouter> router_;
  std::stop_source stop_;
  absl::Mutex mutex_;
  std::vector<std::string> looked_up_;
};

TEST_F(HostRouterTest, ResolvesOnceAndUsesOnlyAddressesThatPass) {
  Configure("allow_host: '*.test' deny_host: '11.0.0.2'");
  EXPECT_EQ(Go("MIXED.test."), "11.0.0.1:443 ");
  EXPECT_THAT(looked_up_, ElementsAre("mixed.test"));
  EXPECT_EQ(Go("both.test"), "[2600::1]:443 11.0.0.1:443 [2600::2]:443 ");
  EXPECT_EQ(Go("gone.test"), "no such name");
  EXPECT_THAT(router_->violations(), IsEmpty());
}

TEST_F(HostRouterTest, NeverLooksUpARefusedName) {
  Configure("allow_host: ['a.test', '10.0.0.5']");
  EXPECT_EQ(Go("inner.test"),
            "refused: inner.test:443 is not allowed: no allow_host matches\n"
            "To allow it, add: network { allow_host: \"inner.test:443\" }");
  EXPECT_THAT(Go("a.test\r\nA: b"), Not(HasSubstr("\r")));
  EXPECT_THAT(looked_up_, IsEmpty());
}

TEST_F(HostRouterTest, ANameNeedsItsSpecialAddressListed) {
  Configure("allow_host: '*'");
  EXPECT_EQ(Go("inner.test"),
            "refused: inner.test:443 is not allowed: it resolves to 10.0.0.5, "
            "a private address that the policy does not list\n"
            "To allow it, add: network { allow_host: \"10.0.0.5:443\" }");
  EXPECT_THAT(Go("mapped.test"), HasSubstr("a loopback address"));
  EXPECT_THAT(Go("self.test"), HasSubstr("an address of this machine"));
  EXPECT_THAT(Go("11.9.9.9"), HasSubstr("an address of this machine"));
  Configure("allow_host: ['*', '10.0.0.5:443']");
  EXPECT_EQ(Go("inner.test"), "10.0.0.5:443 ");
}

TEST_F(HostRouterTest, CountsRefusalsAndKeepsAHundred) {
  Configure("allow_host: 'a.test'");
  for (int i = 0; i < 150; ++i) Go(absl::StrCat("h", i, ".test"));
  Go("H0.test");
  const std::vector<v1::Violation> violations = router_->violations();
  ASSERT_EQ(violations.size(), 100);
  EXPECT_EQ(violations[0].kind(), v1::Violation::NETWORK);
  EXPECT_EQ(violations[0].subject(), "h0.test:443");
  EXPECT_EQ(violations[0].count(), 2);
  EXPECT_EQ(violations[0].refusal().reason(), v1::HOST_NOT_ALLOWED);
}

TEST_F(HostRouterTest, AsksOncePerHost) {
  std::atomic<int> questions = 0;
  options_.approve = [&](const v1::Violation& attempt, const std::stop_token&) {
    ++questions;
    return attempt.subject() != "both.test:443";
  };
  Configure("unlisted_host: ASK");
  {
    std::vector<std::jthread> callers(8);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] { EXPECT_EQ(Go("a.test"), "11.0.0.1:443 "); });
    }
  }
  EXPECT_EQ(Go("A.test", 80), "11.0.0.1:80 ");
  EXPECT_THAT(Go("both.test"), HasSubstr("approval, which was not given"));
  EXPECT_THAT(Go("both.test"), HasSubstr("approval, which was not given"));
  EXPECT_EQ(questions, 2);
  EXPECT_EQ(router_->violations()[0].refusal().reason(), v1::APPROVAL_DECLINED);
  EXPECT_THAT(Go("inner.test"), HasSubstr("a private address"));

  for (int i = 0; i < 150; ++i) Go(absl::StrCat("h", i, ".test"));
  EXPECT_EQ(questions, 100);
  EXPECT_THAT(Go("h149.test"), HasSubstr("asked too often"));
}

TEST_F(HostRouterTest, AskWithNobodyToAskIsARefusal) {
  Configure("unlisted_host: ASK");
  EXPECT_THAT(Go("a.test"), HasSubstr("nobody to ask"));
  EXPECT_EQ(router_->violations()[0].refusal().reason(), v1::NOBODY_TO_ASK);
}

TEST_F(HostRouterTest, AnApprovalAfterTheEndOpensNothing) {
  options_.approve = [&](const v1::Violation&, const std::stop_token&) {
    return stop_.request_stop();
  };
  Configure("unlisted_host: ASK");
  EXPECT_THAT(Go("a.test"), HasSubstr("refused"));
  EXPECT_THAT(looked_up_, IsEmpty());
}

TEST_F(HostRouterTest, HonoursTheHostsProxyVariables) {
  Configure("allow_host: ['*', '127.0.0.1'] deny_host: 'bad.test'",
            {{"HTTPS_PROXY", "http://me:p%40ss@Proxy.test:3128/"},
             {"http_proxy", "10.0.0.9"},
             {"all_proxy", "socks5://unused.test"},
             {"no_proxy", "<local>, .a.test,both.test:80 11.0.0.0/24"}});
  EXPECT_EQ(Go("far.test"), "via 10.0.0.8:3128 Basic bWU6cEBzcw==");
  EXPECT_EQ(Go("far.test", 80), "via 10.0.0.9:80 ");
  EXPECT_THAT(looked_up_, ElementsAre("proxy.test"));
  EXPECT_EQ(Go("a.test"), "11.0.0.1:443 ");
  EXPECT_EQ(Go("sub.a.test"), "no such name");
  EXPECT_THAT(Go("nota.test"), HasSubstr("via"));
  EXPECT_THAT(Go("both.test"), HasSubstr("via"));
  EXPECT_THAT(Go("both.test", 80), Not(HasSubstr("via")));
  EXPECT_EQ(Go("11.0.0.7"), "11.0.0.7:443 ");
  EXPECT_EQ(Go("localhost"), "127.0.0.1:443 ");
  EXPECT_THAT(Go("bad.test"), HasSubstr("deny_host"));
  EXPECT_THAT(Go("10.0.0.8", 3128), HasSubstr("a private address"));
  EXPECT_THAT(Go("11.9.9.9"), HasSubstr("an address of this machine"));
  EXPECT_THAT(Go("11.9.9.8"), HasSubstr("via"));

  Configure("allow_host: '*'",
            {{"ALL_PROXY", "proxy.test"}, {"NO_PROXY", "*"}});
  EXPECT_EQ(Go("a.test"), "11.0.0.1:443 ");
  Configure("allow_host: '*'",
            {{"HTTP_PROXY", "proxy.test"}, {"REQUEST_METHOD", "GET"}});
  EXPECT_EQ(Go("a.test", 80), "11.0.0.1:80 ");
}

TEST(UpstreamProxiesTest, AnErrorNamesTheVariableAndNotThePassword) {
  for (const char* url : {"socks5://me:canary@proxy.test", "http://me:canary",
                          "me:canary@proxy test"}) {
    const auto proxies = UpstreamProxies::FromHost({{{"https_proxy", url}}});
    EXPECT_THAT(proxies, FailsWith("$https_proxy"));
    EXPECT_THAT(proxies, Not(FailsWith("canary")));
  }
}

}  // namespace
}  // namespace bailiff::ports
