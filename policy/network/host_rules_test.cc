#include "policy/network/host_rules.h"

#include <arpa/inet.h>

#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/support/matchers.h"

namespace bailiff::ports {
namespace {

using std::string_literals::operator""s;

TEST(HostNameTest, HasOneSpelling) {
  const std::pair<const char*, const char*> cases[] = {
      {"Example.COM", "example.com"},
      {"example.com.", "example.com"},
      {"XN--Bcher-kva.example", "xn--bcher-kva.example"},
      {"_srv.1e100.test", "_srv.1e100.test"},
      {"0x7f.1", "127.0.0.1"},
      {"0X7F000001", "127.0.0.1"},
      {"2130706433", "127.0.0.1"},
      {"0177.0.0.01", "127.0.0.1"},
      {"127.0.0.1.", "127.0.0.1"},
      {"10.1.258", "10.1.1.2"},
      {"0", "0.0.0.0"},
      {"[::FFFF:7f00:1]", "127.0.0.1"},
      {"::ffff:127.0.0.1", "127.0.0.1"},
      {"0:0:0:0:0:0:0:1", "[::1]"},
  };
  for (const auto& [written, expected] : cases) {
    EXPECT_EQ(HostName::Parse(written).value_or(HostName()).text, expected);
  }
}

TEST(HostNameTest, RefusesWhatResolversCouldReadDifferently) {
  std::string too_long;
  while (too_long.size() < 253) too_long += "a.";
  for (const std::string& written : {""s,
                                     "."s,
                                     "a..test"s,
                                     "a.test.."s,
                                     ".a.test"s,
                                     "a.test\0.b.test"s,
                                     "a.test\r\nA"s,
                                     "a b"s,
                                     "a%2etest"s,
                                     "a.test\\b"s,
                                     "bücher.test"s,
                                     "１２７.0.0.1"s,
                                     "a。test"s,
                                     "1.2.3.4.5"s,
                                     "256.0.0.1"s,
                                     "08.0.0.1"s,
                                     "4294967296"s,
                                     "a.1"s,
                                     "0x"s,
                                     "[127.0.0.1]"s,
                                     "[fe80::1%lo]"s,
                                     "[::1"s,
                                     "::1\0"s,
                                     std::string(64, 'a'),
                                     too_long + "a"}) {
    EXPECT_FALSE(HostName::Parse(written).ok()) << written;
  }
}

TEST(HostNameTest, ReadsNumbersAsTheCLibraryDoes) {
  constexpr const char* kLabels[] = {"0",   "1",     "08",       "010",
                                     "255", "256",   "0x7f",     "0x100",
                                     "a",   "65535", "16777216", "4294967295"};
  std::mt19937 random(1);
  for (int i = 0; i < 3000; ++i) {
    std::string text = kLabels[random() % std::size(kLabels)];
    for (size_t more = random() % 5; more > 0; --more) {
      absl::StrAppend(&text, ".", kLabels[random() % std::size(kLabels)]);
    }
    std::optional<net::IpAddress> expected;
    if (in_addr address{}; inet_aton(text.c_str(), &address) != 0) {
      expected = net::IpAddress::V4(ntohl(address.s_addr));
    }
    ASSERT_TRUE(HostName::Parse(text).value_or(HostName()).address == expected)
        << text;
  }
}

TEST(HostPatternTest, Matches) {
  const struct {
    const char* pattern;
    const char* host;
    bool matches;
  } cases[] = {
      {"Example.com.", "example.COM", true},
      {"example.com", "www.example.com", false},
      {"example.com:443", "example.com", true},
      {"example.com:80", "example.com", false},
      {"*.example.com", "a.b.example.com", true},
      {"*.example.com", "example.com", false},
      {"*.example.com", "badexample.com", false},
      {"*.example.com", "a.example.com.test", false},
      {"*:443", "192.0.2.1", true},
      {"*:80", "example.com", false},
      {"10.0.0.0/9", "10.127.255.255", true},
      {"10.0.0.0/9:443", "10.128.0.0", false},
      {"10.0.0.1", "0xa.1", true},
      {"10.0.0.1", "10.0.0.1.test", false},
      {"::ffff:10.0.0.0/104", "10.0.0.1", true},
      {"::/0", "10.0.0.1", false},
      {"fd00::/8", "[fd12::1]", true},
      {"[fd00::/8]:443", "[fd12::1]", true},
      {"[::1]:80", "::1", false},
  };
  for (const auto& [text, host, matches] : cases) {
    ASSERT_OK_AND_ASSIGN(const HostPattern pattern, HostPattern::Parse(text));
    EXPECT_EQ(pattern.Matches(*HostName::Parse(host), 443), matches)
        << text << " " << host;
  }
}

TEST(HostPatternTest, SaysWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"https://example.com", "not a URL"},
      {"example.com/path", "only in a range"},
      {"10.0.0.0/33", "only in a range"},
      {"example.com:0", "port from 1"},
      {"example.com:http", "port from 1"},
      {"", "write a host"},
      {"*example.com", "wildcard comes first"},
      {"a.*.test", "wildcard comes first"},
      {".example.com", "each part"},
      {"010.0.0.1", "four decimal numbers"},
      {"*.0.0.1", "four decimal numbers"},
      {"bücher.test", "xn--"},
  };
  for (const auto& [text, words] : cases) {
    EXPECT_THAT(HostPattern::Parse(text), FailsWith(words)) << text;
  }
}

v1::Verdict VerdictOn(const std::string& settings, absl::string_view host) {
  return HostRules::Compile(TextProto(settings))
      ->JudgeHost(*HostName::Parse(host), 443)
      .verdict;
}

TEST(HostRulesTest, OnlyItsOwnListingOpensASpecialAddress) {
  const std::string everything =
      R"(allow_host: ["*", "0.0.0.0/0", "::/0"] unlisted_host: ASK)";
  for (const char* address : {"127.0.0.1",
                              "127.255.0.9",
                              "0.0.0.0",
                              "10.0.0.1",
                              "172.31.255.255",
                              "192.168.0.1",
                              "169.254.1.1",
                              "100.64.0.1",
                              "198.19.0.1",
                              "224.0.0.1",
                              "255.255.255.255",
                              "::",
                              "::1",
                              "::ffff:10.0.0.1",
                              "::10.0.0.1",
                              "::ffff:0:10.0.0.1",
                              "64:ff9b::10.0.0.1",
                              "64:ff9b:1::1",
                              "2002:7f00:1::",
                              "2001::1",
                              "fd00::1",
                              "fe80::1",
                              "fec0::1",
                              "ff02::1"}) {
    EXPECT_EQ(VerdictOn(everything, address), v1::DENY) << address;
    EXPECT_EQ(VerdictOn(absl::StrCat("allow_host: '", address, "'"), address),
              v1::ALLOW)
        << address;
  }
  for (const char* address :
       {"11.0.0.1", "172.32.0.0", "100.128.0.0", "223.255.255.255", "2600::1",
        "64:ff9b::11.0.0.1", "2002:b00:1::"}) {
    EXPECT_EQ(VerdictOn(everything, address), v1::ALLOW) << address;
  }
  EXPECT_EQ(VerdictOn("allow_host: '10.0.0.0/8'", "10.1.1.1"), v1::ALLOW);
  EXPECT_EQ(VerdictOn("allow_host: '10.1.1.1:80'", "10.1.1.1"), v1::DENY);
}

TEST(HostRulesTest, DenyBeatsAllowAndAsk) {
  const std::string settings = R"(
      allow_host: ["*.a.test", "11.0.0.0/8", "2002::/16"] unlisted_host: ASK
      deny_host: ["x.a.test", "b.test", "11.0.0.1", "y.a.test:80"])";
  EXPECT_EQ(VerdictOn(settings, "y.a.test"), v1::ALLOW);
  EXPECT_EQ(VerdictOn(settings, "c.test"), v1::ASK);
  for (const char* host : {"X.a.test.", "b.test", "11.1", "::ffff:11.0.0.1",
                           "2002:b00:1::", "64:ff9b::b00:1"}) {
    EXPECT_EQ(VerdictOn(settings, host), v1::DENY) << host;
  }
}

}  // namespace
}  // namespace bailiff::ports
