#include "policy/network/request_pattern.h"

#include <string>

#include "policy/network/credentials.h"
#include "policy/network/network_settings.h"
#include "tests/support/matchers.h"

namespace bailiff::ports {
namespace {

bool RuleCovers(const std::string& fields, const RequestMeanings& request) {
  const auto pattern =
      RequestPattern::Compile(TextProto("host: 'a.test' " + fields));
  EXPECT_OK(pattern);
  return pattern.ok() && pattern->Covers(request);
}

TEST(RequestPatternTest, APathMatchesHoweverAServerReadsIt) {
  const std::string rule = "path: ['/v1/**', '/*.json', '/a/*/b', '/@s%2f*']";
  for (const char* target :
       {"/v1", "/v1/", "/v1/a/b?/../..", "/%761/a;b", "/v1/a%2Fb", "/v1/...",
        "/x.json", "/a/x/b", "/@s%2Fpad", "/v1/caf%C3%A9"}) {
    EXPECT_TRUE(RuleCovers(rule, {"GET", target, false})) << target;
  }
  for (const char* target : {"/v2",
                             "/V1/a",
                             "/v10",
                             "/v1/../x",
                             "/v1/%2e%2E/x",
                             "/v1/..%2fx",
                             "/v1/%252e%252e/x",
                             "/v1/..;/x",
                             "/v1/..\\x",
                             "/v1/..%5cx",
                             "/v1/..%20/x",
                             "/v1/..%00/x",
                             "/v1/%c0%ae%c0%ae/x",
                             "/v1/%u002e%u002e/x",
                             "/v1%2fa",
                             "//v1/a",
                             "/admin;.json",
                             "/admin%2fx.json",
                             "/a//b",
                             "/a/./b",
                             "/a/x%2Fy/b",
                             "/a/x/b/",
                             "/x?.json",
                             "*"}) {
    EXPECT_FALSE(RuleCovers(rule, {"GET", target, false})) << target;
    const RequestMeanings request("GET", target, false);
    EXPECT_TRUE(
        RequestPattern::Compile(request.AsRule("a.test"))->Covers(request))
        << target;
  }
}

TEST(RequestPatternTest, WhatStandsInForAMethodOrAPathCountsToo) {
  const std::string rule = "method: 'get' path: '/a'";
  EXPECT_TRUE(RuleCovers(rule, {"GET", "/a?method=PUT", false}));
  EXPECT_FALSE(RuleCovers(rule, {"get", "/a", false}));
  EXPECT_FALSE(RuleCovers(rule, {"GET", "/a", true}));
  EXPECT_FALSE(RuleCovers(rule, {"GET", "/a?x&%5Fmethod=put", false}));
  for (const char* name :
       {"X-HTTP-Method-Override", "x_http_method", "X-Original-URL"}) {
    RequestMeanings request("GET", "/a", false);
    request.AddHeader(name, "PUT");
    EXPECT_FALSE(RuleCovers(rule, request)) << name;
  }
}

TEST(CredentialsTest, AFaultIsNamed) {
  const std::pair<const char*, const char*> cases[] = {
      {"host: 'a.test'", "variable's bare name"},
      {"variable: '$T' host: 'a.test'", "variable's bare name"},
      {"variable: 'T'", "needs a host"},
      {"variable: 'T' host: '*:443'", "to anybody"},
      {"variable: 'T' host: '*.com.'", "to anybody"},
      {"variable: 'T' host: 'a.test' method: 'GET, PUT'", "one method"},
      {"variable: 'T' host: 'a.test' path: 'v1/*'", "starts with a slash"},
      {"variable: 'T' host: 'a.test' from_file: '/t' from_callback: true",
       "more than one"},
      {"variable: 'T' host: 'a.test' header: 'Authorization'", "{secret}"},
      {"variable: 'T' host: 'a.test' header: 'X: {secret}\\r\\nY: 1'",
       "{secret}"},
      {"variable: 'T' host: 'a.test' header: 'Host: {secret}'",
       "not for secrets"}};
  for (const auto& [text, fault] : cases) {
    EXPECT_THAT(ValidateCredential(TextProto(text)), FailsWith(fault)) << text;
  }
}

TEST(CredentialsTest, NoneGoesToAPortThatTheCommandServes) {
  const auto validate = [](const std::string& ports) {
    return ValidateNetworkSettings(TextProto(
        "credential { variable: 'T' host: '127.0.0.1:80' } " + ports));
  };
  EXPECT_THAT(validate("listen_port: 80"), FailsWith("own server"));
  EXPECT_THAT(validate("publish { inside: 81 host: 80 }"),
              FailsWith("own server"));
  EXPECT_TRUE(validate("publish { inside: 80 host: 81 }").ok());
}

TEST(CredentialsTest, APortWhoseRequestsAreReadHasNoOtherWayIn) {
  const v1::NetworkPolicy settings = TextProto(R"(
      allow_host: ["localhost:1", "localhost:2"]
      allow_request { host: "127.0.0.1:3" }
      credential { variable: "T" host: ["127.0.0.1:2", "localhost:4"] })");
  EXPECT_THAT(PortsToConnect(settings), testing::ElementsAre(1));
  EXPECT_THAT(PortsToInspect(settings),
              testing::ElementsAre(testing::Pair(2, "localhost"),
                                   testing::Pair(3, "127.0.0.1")));
}

}  // namespace
}  // namespace bailiff::ports
