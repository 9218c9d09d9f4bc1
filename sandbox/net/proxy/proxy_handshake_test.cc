#include "sandbox/net/proxy/proxy_handshake.h"

#include <string>

#include "sandbox/net/proxy/http_exchange.h"
#include "tests/support/matchers.h"

namespace bailiff::net {
namespace {

using std::string_literals::operator""s;

// Feeds `input` in pieces until the target is known, and leaves the rest.
Target ReadInPieces(ProxyHandshake& handshake, absl::string_view& input,
                    size_t size) {
  while (!input.empty()) {
    std::string reply;
    const auto target = handshake.Read(input.substr(0, size), reply);
    input = absl::ClippedSubstr(input, size);
    EXPECT_OK(target);
    if (!target.ok()) break;
    if (target->has_value()) return **target;
  }
  return {};
}

TEST(ProxyHandshakeTest, FindsTheTargetInPiecesOfAnySize) {
  const std::pair<std::string, Target> cases[] = {
      {"GET HTTP://A.test?x HTTP/1.0\r\nA: b\r\n\r\n", {"A.test", 80, false}},
      {"GET http://[::1]:81/ HTTP/1.1\r\n\r\n", {"[::1]", 81, false}},
      {"\r\n\r\nGET http://a.test/ HTTP/1.1\r\n\r\n", {"a.test", 80, false}},
      {"CONNECT a.test:443 HTTP/1.1\r\n\r\n", {"a.test", 443, true}},
      {"\5\1\0\5\1\0\1\300\0\2\1\377\377"s, {"192.0.2.1", 65535, true}},
      {"\5\1\0\5\1\0\4"s + std::string(15, 0) + "\1\0\1"s, {"::1", 1, true}},
      {"\5\1\0\5\1\0\3\3a\0b\1\0"s, {"a\0b"s, 256, true}},
  };
  for (const auto& [request, expected] : cases) {
    for (size_t size = 1; size <= request.size(); ++size) {
      ProxyHandshake handshake;
      absl::string_view input = request;
      const Target target = ReadInPieces(handshake, input, size);
      ASSERT_EQ(target.host, expected.host) << size;
      ASSERT_EQ(target.port, expected.port);
      ASSERT_EQ(target.tunnel, expected.tunnel);
    }
  }
}

TEST(ProxyHandshakeTest, KeepsAChunkedBodyInPiecesOfAnySize) {
  const std::string request =
      "PUT http://a.test/ HTTP/1.1\r\nTransfer-Encoding: Chunked\r\n\r\n"
      "5;x=y\r\nhello\r\nB\r\n\r\n0\r\n\r\nmore\r\n0\r\nLate: 1\r\n\r\nGET /";
  for (size_t size = 1; size <= request.size(); ++size) {
    SCOPED_TRACE(size);
    ProxyHandshake handshake;
    absl::string_view input = request;
    ASSERT_EQ(ReadInPieces(handshake, input, size).host, "a.test");
    HttpExchange exchange(handshake.request(), {.host = "a.test"}, 80);
    ASSERT_OK_AND_ASSIGN(std::string sent, exchange.Begin());
    for (; !input.empty(); input = absl::ClippedSubstr(input, size)) {
      ASSERT_TRUE(exchange.FromClient(input.substr(0, size), sent));
    }
    HttpParser server(HttpParser::kRequest);
    ASSERT_THAT(server.ReadHead(sent), IsOkAndHolds(true));
    ASSERT_THAT(server.ReadBody(""), IsOkAndHolds("hello\r\n0\r\n\r\nmore"));
    ASSERT_TRUE(server.done());
    ASSERT_THAT(sent, testing::EndsWith("\r\n0\r\n\r\n"));
  }
}

TEST(HttpParserTest, TakesAResponseThatClientsTake) {
  for (const std::string head : {"HTTP/1.1 200\r\nContent-Length: 2\r\n\r\n",
                                 "HTTP/1.1 200 OK\nContent-Length: 2\n\n"}) {
    for (size_t cut = 0; cut < head.size(); ++cut) {
      HttpParser parser(HttpParser::kResponse);
      ASSERT_FALSE(parser.ReadHead(head.substr(0, cut)).value());
      ASSERT_TRUE(parser.ReadHead(head.substr(cut) + "a\n").value());
      EXPECT_EQ(parser.head().status, 200);
      EXPECT_EQ(parser.ReadBody("").value(), "a\n");
    }
  }
  EXPECT_FALSE(HttpParser(HttpParser::kResponse)
                   .ReadHead(std::string(kMaxHttpHeadBytes + 1, 'x'))
                   .ok());
}

TEST(HttpParserTest, TakesAnyMethodAndKeepsOtherBytes) {
  HttpParser parser(HttpParser::kRequest);
  ASSERT_THAT(parser.ReadHead("QUERY /\xff HTTP/1.0\r\nA:\t\xe9 b \r\nB:\r\n"
                              "Content-Length: 010, 10\r\n\r\n"),
              IsOkAndHolds(true));
  EXPECT_EQ(parser.head().method, "QUERY");
  EXPECT_EQ(parser.head().target, "/\xff");
  EXPECT_EQ(parser.head().fields[0].value, "\xe9 b");
  EXPECT_EQ(parser.head().content_length, 10);
}

TEST(HttpParserTest, RefusesWhatServersCouldReadDifferently) {
  const std::string put = "PUT / HTTP/1.1\r\n";
  const std::string chunks = put + "Transfer-Encoding: chunked\r\n\r\n";
  for (const std::string& request : {
           "\x16\3\1"s,
           "GET /\r\n"s,
           "GET  / HTTP/1.1\r\n"s,
           "GET / HTTP/2.0\r\n"s,
           "GET / HTTP/1.1\n"s,
           put + " A: b\r\n\r\n",
           put + ": b\r\n\r\n",
           put + "A: b\r\r\n",
           put + "A: \x7f\r\n",
           put + "Content-Length:\r\n\r\n",
           put + "Content-Length: +1\r\n\r\n",
           put + "Content-Length: 18446744073709551616\r\n\r\n",
           chunks + "\r\n",
           chunks + "0x1\r\n\r\n",
           chunks + "-1\r\n",
           chunks + "10000000000000000\r\n",
           chunks + "1\nx\r\n",
           chunks + "1\r\nxy\r\n0\r\n",
           chunks + "0\r\nGET / HTTP/1.1\r\n\r\n",
       }) {
    HttpParser parser(HttpParser::kRequest);
    const absl::StatusOr<bool> head = parser.ReadHead(request);
    EXPECT_THAT(
        head.value_or(false) ? parser.ReadBody("").status() : head.status(),
        FailsWith("malformed HTTP"))
        << request;
  }
}

TEST(HttpParserTest, BoundsAChunkLineButNotABody) {
  HttpParser parser(HttpParser::kRequest);
  ASSERT_OK(parser.ReadHead(
      "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1000000\r\n"));
  const std::string body(size_t{16} << 20, 'x');
  EXPECT_TRUE(parser.ReadBody(body).value_or("") == body);
  EXPECT_THAT(parser.ReadBody("\r\n1;" + std::string(kMaxHttpHeadBytes, 'x')),
              FailsWith("over the limit"));
}

}  // namespace
}  // namespace bailiff::net
