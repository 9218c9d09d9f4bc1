#include "base/net/address.h"

#include "tests/support/matchers.h"

namespace bailiff::net {
namespace {

std::string Spelled(absl::string_view text) {
  const std::optional<IpAddress> address = IpAddress::Parse(text);
  return address ? Endpoint{*address, 80}.ToString() : "none";
}

// Or a rule against one spelling would let another through.
TEST(Address, HasOneValueHoweverItIsWritten) {
  EXPECT_EQ(IpAddress::Parse("127.0.0.1"), kLoopbackV4);
  EXPECT_EQ(Spelled("::ffff:192.0.2.1"), "192.0.2.1:80");
  EXPECT_EQ(Spelled("::FFFF:c000:201"), "192.0.2.1:80");
  EXPECT_EQ(Spelled("0:0:0:0:0:0:0:1"), "[::1]:80");
}

TEST(Address, IsNotReadFromLooseSpellings) {
  for (const char* text :
       {"", "127.1", "2130706433", "0x7f.0.0.1", "0177.0.0.1", "1.2.3.256",
        "1.2.3.4 ", "[::1]", "fe80::1%lo"}) {
    EXPECT_EQ(Spelled(text), "none") << text;
  }
  EXPECT_EQ(Spelled({"1.2.3.4\0.test", 13}), "none");
}

TEST(Port, IsDigitsFromOneTo65535) {
  EXPECT_EQ(ParsePort("1"), 1);
  EXPECT_EQ(ParsePort("65535"), 65535);
  for (const char* text :
       {"", "0", "65536", "4294967376", "+80", " 80", "0x50"}) {
    EXPECT_EQ(ParsePort(text), std::nullopt) << text;
  }
}

TEST(Authority, IsAHostAndAtMostOnePort) {
  const auto split = [](absl::string_view text) -> std::string {
    const std::optional<Authority> parts = SplitAuthority(text);
    return parts ? absl::StrCat(parts->host, " ", parts->port.value_or(0))
                 : "none";
  };
  EXPECT_EQ(split("a.test"), "a.test 0");
  EXPECT_EQ(split("a.test:443"), "a.test 443");
  EXPECT_EQ(split("[::1]:80"), "[::1] 80");
  for (const char* text :
       {"", ":80", "a:", "a:1:2", "::1", "[::1", "[::1]x80"}) {
    EXPECT_EQ(split(text), "none") << text;
  }
}

}  // namespace
}  // namespace bailiff::net
