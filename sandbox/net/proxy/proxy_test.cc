#include <memory>
#include <string>

#include "absl/synchronization/notification.h"
#include "sandbox/net/gateway.h"
#include "sandbox/net/proxy/http_parser.h"
#include "tests/network/peers.h"
#include "tests/support/matchers.h"

namespace bailiff::net {
namespace {

using std::string_literals::operator""s;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// "good.test" leads to `server_`, "far.test" has it as an upstream proxy, and
// the router holds "slow.test" until it is released.
class ProxyTest : public testing::Test {
 protected:
  struct Hold {
    absl::Notification entered;
    absl::Notification released;
  };

  ~ProxyTest() override { hold_->released.Notify(); }

  Peer Open(absl::string_view first_bytes) {
    if (gateway_ == nullptr) Start();
    Peer client = Peer::Connect(port_);
    client.Write(first_bytes);
    return client;
  }

  void Start() {
    ASSERT_OK_AND_ASSIGN(Listener listener,
                         Listener::Open(kHostNetwork, {kLoopbackV4}));
    port_ = listener.endpoint().port;
    Gateway::Options options{.limits = limits_};
    options.doors.push_back({Door::kProxy, std::move(listener)});
    options.router = [to = Endpoint{kLoopbackV4, server_.port()}, hold = hold_](
                         const Target& target,
                         const std::stop_token&) -> absl::StatusOr<Route> {
      if (target.host == "good.test") return Route{target.host, {to}};
      if (target.host == "far.test") {
        return Route{target.host, {to}, true, "Basic canary"};
      }
      if (target.host == "slow.test") {
        hold->entered.Notify();
        hold->released.WaitForNotification();
      }
      return absl::PermissionDeniedError("not " + target.host);
    };
    ASSERT_OK_AND_ASSIGN(gateway_, Gateway::Start(std::move(options)));
  }

  TestServer server_;
  GatewayLimits limits_;
  std::shared_ptr<Hold> hold_ = std::make_shared<Hold>();
  uint16_t port_ = 0;
  std::unique_ptr<Gateway> gateway_;
};

TEST_F(ProxyTest, WritesARequestAnewForTheJudgedHost) {
  Peer client = Open(
      "POST http://good.test:81/a?b HTTP/1.1\r\nHost: other.test\r\n"
      "host: third.test\r\nProxy-Authorization: x\r\nKept: 1\r\n folded\r\n"
      "Connection: keep-alive, Private, Content-Length\r\nPrivate: 1\r\n"
      "Upgrade: h2c\r\nContent-Length: 4\r\n\r\nbody");
  Peer served = server_.Accept();
  EXPECT_EQ(served.ReadThrough("body"),
            "POST /a?b HTTP/1.1\r\nHost: good.test:81\r\nKept: 1 folded\r\n"
            "Content-Length: 4\r\nConnection: close\r\n\r\nbody");
  served.Write(
      "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n"
      "Connection: keep-alive\r\n\r\nok");
  served.EndWriting();
  EXPECT_EQ(client.ReadToEnd(),
            "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n"
            "Content-Length: 2\r\nConnection: close\r\n\r\nok");
}

TEST_F(ProxyTest, NeverPassesOnASecondRequest) {
  const std::string second = "GET http://other.test/ HTTP/1.1\r\n\r\n";
  for (const char* ending :
       {"\r\n", "Content-Length: 1\r\n\r\nx", "Upgrade: websocket\r\n\r\n",
        "Transfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\nHost: "
        "other\r\n\r\n"}) {
    Peer client = Open("PUT http://good.test HTTP/1.1\r\n"s + ending + second);
    Peer served = server_.Accept();
    served.Write("HTTP/1.1 204 No Content\r\n\r\n");
    EXPECT_THAT(client.ReadThrough(), HasSubstr("Connection: close"));
    client.Write(second);
    client.EndWriting();
    EXPECT_THAT(served.ReadToEnd(),
                AllOf(StartsWith("PUT / HTTP/1.1\r\nHost: good.test\r\n"),
                      Not(HasSubstr("other"))));
  }
}

TEST_F(ProxyTest, PassesAWebSocket) {
  Peer client = Open(
      "GET http://good.test/ HTTP/1.1\r\nConnection: Upgrade\r\n"
      "Upgrade: WebSocket\r\nSec-WebSocket-Key: k\r\n\r\n");
  Peer served = server_.Accept();
  EXPECT_THAT(served.ReadThrough(), EndsWith("Key: k\r\nConnection: Upgrade\r\n"
                                             "Upgrade: websocket\r\n\r\n"));
  served.Write("HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\n\r\n\x81\x01s");
  EXPECT_THAT(client.ReadThrough(), HasSubstr("Upgrade: websocket"));
  EXPECT_EQ(client.Read(3), "\x81\x01s");
  client.Write("\x81\x01t");
  EXPECT_EQ(served.Read(3), "\x81\x01t");
}

TEST_F(ProxyTest, AnswersForAServerThatMisbehaves) {
  for (const char* response :
       {"HTTP/1.1 101 Switching\r\n\r\n", "SSH-2.0-server\r\n\r\n"}) {
    Peer client = Open("GET http://good.test/ HTTP/1.1\r\n\r\n");
    const Peer served = server_.Accept();
    served.Write(response);
    EXPECT_THAT(client.ReadToEnd(), StartsWith("HTTP/1.1 502"));
  }
}

TEST_F(ProxyTest, TunnelsAndKeepsEarlyBytes) {
  const std::pair<std::string, std::string> openings[] = {
      {"CONNECT good.test:443 HTTP/1.1\r\n\r\n",
       "HTTP/1.1 200 Connection established\r\n\r\n"},
      {"\5\2\2\0\5\1\0\3\11good.test\1\273"s, "\5\0\5\0\0\1\0\0\0\0\0\0"s}};
  for (const auto& [request, answer] : openings) {
    Peer client = Open(request + "early");
    client.EndWriting();
    Peer served = server_.Accept();
    EXPECT_EQ(served.ReadToEnd(), "early");
    served.Write("late");
    served.EndWriting();
    EXPECT_EQ(client.ReadToEnd(), answer + "late");
  }
}

TEST_F(ProxyTest, RefusesWithoutConnecting) {
  const std::string post = "POST http://good.test/ HTTP/1.1\r\n";
  std::string many_fields;
  for (size_t i = 0; i <= kMaxHttpFields; ++i) many_fields += "A: b\r\n";
  std::string long_fields;
  while (long_fields.size() <= kMaxHttpHeadBytes) {
    long_fields += "A: " + std::string(1000, 'b') + "\r\n";
  }
  const std::pair<std::string, std::string> cases[] = {
      {"GET http://bad.test/ HTTP/1.1\r\nHost: good.test\r\n\r\n",
       "HTTP/1.1 403"},
      {"CONNECT bad.test:443 HTTP/1.1\r\n\r\n", "bailiff: not bad.test\n"},
      {"GET http://bad.test#@good.test/ HTTP/1.1\r\n\r\n", "not bad.test\n"},
      {"GET http://good.test:80@bad.test/ HTTP/1.1\r\n\r\n", "HTTP/1.1 400"},
      {"GET / HTTP/1.1\r\nHost: good.test\r\n\r\n", "this is a proxy"},
      {"GET https://good.test/ HTTP/1.1\r\n\r\n", "use CONNECT"},
      {"CONNECT good.test HTTP/1.1\r\n\r\n", "HTTP/1.1 400"},
      {"CONNECT good.test:65979 HTTP/1.1\r\n\r\n", "HTTP/1.1 400"},
      {post + "A: b\nHost: bad.test\r\n\r\n", "HTTP/1.1 400"},
      {post + "A: b\rHost: bad.test\r\n\r\n", "HTTP/1.1 400"},
      {post + "A: b\0c\r\n\r\n"s, "HTTP/1.1 400"},
      {post + "Host : bad.test\r\n\r\n", "HTTP/1.1 400"},
      {post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\n", "HTTP/1.1 400"},
      {post + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
       "HTTP/1.1 400"},
      {post + "Transfer-Encoding: chunked, gzip\r\n\r\n", "HTTP/1.1 400"},
      {post + "Transfer-Encoding: gzip\r\n\r\n", "HTTP/1.1 400"},
      {post + long_fields + "\r\n", "HTTP/1.1 431"},
      {post + many_fields + "\r\n", "HTTP/1.1 431"},
      {post + "A: " + std::string(1 << 20, 'b'), "HTTP/1.1 431"},
      {post + "A: b\r\n " + std::string(8000, 'b') + "\r\n\r\n",
       "HTTP/1.1 431"},
      {"\5\1\0\5\1\0\3\10bad.test\0\120"s, "\5\0\5\2"s},
      {"\5\1\0\5\2\0\3\11good.test\0\120"s, "\5\0\5\7"s},
      {"\5\1\0\5\1\0\7\11good.test\0\120"s, "\5\0\5\10"s},
      {"\5\1\0\5\1\0\2"s, "\5\0\5\10"s},
      {"\5\1\0\4\1\0\1"s, "\5\0\5\1"s},
      {"\5\1\2"s, "\5\xff"s},
  };
  for (const auto& [request, answer] : cases) {
    SCOPED_TRACE(request.substr(0, 100));
    EXPECT_THAT(Open(request).ReadToEnd(), HasSubstr(answer));
    EXPECT_FALSE(server_.HasCaller());
  }
}

TEST_F(ProxyTest, TunnelsThroughAnUpstreamProxy) {
  Peer client = Open("\5\1\0\5\1\0\3\10far.test\1\273early"s);
  Peer upstream = server_.Accept();
  EXPECT_EQ(upstream.ReadThrough(),
            "CONNECT far.test:443 HTTP/1.1\r\nHost: far.test:443\r\n"
            "Proxy-Authorization: Basic canary\r\n\r\n");
  upstream.Write("HTTP/1.0 200 OK\r\nVia: upstream\r\n\r\nhello");
  EXPECT_EQ(upstream.Read(5), "early");
  EXPECT_EQ(client.Read(17), "\5\0\5\0\0\1\0\0\0\0\0\0hello"s);
}

TEST_F(ProxyTest, KeepsTheUpstreamCredentialsFromTheClient) {
  for (const char* line : {"GET http://far.test/", "CONNECT far.test:443"}) {
    Peer client = Open(line + " HTTP/1.1\r\n\r\n"s);
    Peer upstream = server_.Accept();
    const std::string request = upstream.ReadThrough();
    EXPECT_THAT(request, AllOf(StartsWith(line), HasSubstr("Basic canary")));
    upstream.Write("HTTP/1.1 407 Who?\r\n\r\n" + request);
    EXPECT_THAT(client.ReadToEnd(),
                AllOf(StartsWith("HTTP/1.1 502"), HasSubstr("answered 407"),
                      Not(HasSubstr("canary"))));
  }
  Peer client = Open("TRACE http://far.test/ HTTP/1.1\r\n\r\n");
  EXPECT_THAT(client.ReadToEnd(), HasSubstr("TRACE is refused"));
  EXPECT_EQ(server_.Accept().ReadToEnd(), "");
}

TEST_F(ProxyTest, DropsARequestThatNeverEnds) {
  limits_.request_time = absl::Milliseconds(50);
  Start();
  EXPECT_EQ(Peer::Connect(port_).ReadToEnd(), "");
}

TEST_F(ProxyTest, EndsAnIdleTunnel) {
  limits_.proxy_idle_time = absl::Milliseconds(50);
  Peer client = Open("CONNECT good.test:443 HTTP/1.1\r\n\r\n");
  client.ReadToEnd();
  EXPECT_TRUE(client.was_reset());
}

TEST_F(ProxyTest, ABlockedRouterHoldsUpNeitherOthersNorTheEnd) {
  Peer waiting = Open("CONNECT slow.test:443 HTTP/1.1\r\n\r\n");
  hold_->entered.WaitForNotification();
  EXPECT_THAT(Open("CONNECT good.test:443 HTTP/1.1\r\n\r\n").ReadThrough(),
              StartsWith("HTTP/1.1 200"));
  gateway_.reset();
  EXPECT_EQ(waiting.ReadToEnd(), "");
}

}  // namespace
}  // namespace bailiff::net
