#include "policy/network/network_settings.h"

#include <string>

#include "tests/support/matchers.h"

namespace bailiff {
namespace {

TEST(NetworkSettingsTest, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"listen_port: 0", "network.listen_port is 0"},
      {"connect_port: 65536", "network.connect_port is 65536"},
      {"publish { host: 80 }", "network.publish.inside is 0"},
      {"publish { inside: 80 host: 70000 }", "network.publish.host is 70000"},
      {"listen_port: 80 connect_port: 80", "both out and in"},
      {"listen_port: 80 publish { inside: 81 host: 80 }", "two different"},
      {"deny_host: 'http://a.test'", "network.deny_host \"http://a.test\""},
      {"unlisted_host: ALLOW", "allow_host: \"*\""},
      {"share_host_network: true deny_host: 'a.test'", "deny_host cannot"},
      {"share_host_network: true allow_host: 'a.test'", "allow_host cannot"},
  };
  for (const auto& [settings, words] : cases) {
    EXPECT_THAT(ValidateNetworkSettings(TextProto(settings)), FailsWith(words));
  }
  v1::NetworkPolicy many;
  for (int port = 1; port <= 256; ++port) many.add_listen_port(port);
  many.add_listen_port(1);
  EXPECT_OK(ValidateNetworkSettings(many));
  many.add_connect_port(257);
  EXPECT_THAT(ValidateNetworkSettings(many), FailsWith("more than 256 ports"));
}

TEST(NetworkSettingsTest, MergesGrantsInAnyOrder) {
  const struct {
    std::string policy, first, second, merged;
  } cases[] = {
      {"listen_port: 1", "allow_host: 'a'", "deny_host: 'b'",
       "listen_port: 1 allow_host: 'a' deny_host: 'b'"},
      {"unlisted_host: DENY", "unlisted_host: ASK", "", "unlisted_host: ASK"},
      {"", "unlisted_host: ASK", "unlisted_host: DENY", "unlisted_host: DENY"},
      {"allow_host: 'a' deny_host: 'b'", "share_host_network: true",
       "share_host_network: false", "deny_host: 'b' share_host_network: true"},
      {"share_host_network: true", "allow_host: 'a'", "",
       "share_host_network: true"},
      {"share_host_network: true allow_host: 'a'", "", "",
       "share_host_network: true allow_host: 'a'"},
  };
  for (const auto& [policy, first, second, merged] : cases) {
    const v1::NetworkPolicy expected = TextProto(merged);
    v1::Plan plan = TextProto("grants { network {" + first +
                              "} } grants { network {" + second + "} }");
    for (int turn = 0; turn < 2; ++turn) {
      EXPECT_EQ(MergeNetworkGrants(TextProto(policy), plan).DebugString(),
                expected.DebugString());
      plan.mutable_grants()->SwapElements(0, 1);
    }
  }
}

}  // namespace
}  // namespace bailiff
