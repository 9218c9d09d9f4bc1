#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runner/registries/access.h"

namespace bailiff::registries {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// What a response from a public index opens, with its body cut into bytes.
std::vector<std::string> Opened(const std::string& target, int status,
                                absl::string_view text,
                                const std::string& host = "index.test",
                                const std::string& registry = "index.test") {
  internal::Registry index;
  index.set_kind(internal::Registry::PYTHON_INDEX);
  const ports::LearntAccess access =
      AccessTo({{FindTool("pip"),
                 *Address::Parse("https://" + registry + "/simple/"), index}});
  std::vector<std::string> opened;
  const auto watcher = access.watch(
      {true, host, 443, "GET", target}, [&](const v1::RequestRule& rule) {
        EXPECT_THAT(rule.method(), ElementsAre("GET", "HEAD"));
        opened.push_back(absl::StrCat(rule.host(0), rule.path(0)));
      });
  if (watcher.on_head) watcher.on_head(status, status == 302 ? text : "");
  for (size_t i = 0; watcher.on_body && i < text.size(); ++i) {
    watcher.on_body(text.substr(i, 1));
  }
  return opened;
}

constexpr char kLink[] =
    R"(<a href="https://files.test/packages/a.whl#x">a</a>)";

TEST(DownloadsTest, AProjectsPageOpensTheTopFolderOfItsFiles) {
  EXPECT_THAT(Opened("/simple/a/", 200, kLink),
              ElementsAre("files.test:443/packages/**"));
  EXPECT_THAT(Opened("/simple/a/", 200,
                     R"({"files": [{"url": "https:\/\/files.test\/p\/a"}]})"),
              ElementsAre("files.test:443/p/**"));
}

TEST(DownloadsTest, WhatOthersCanWriteOpensNothing) {
  EXPECT_THAT(Opened("/project/a/", 200, kLink), IsEmpty());
  EXPECT_THAT(Opened("/simple/a/description", 200, kLink), IsEmpty());
  EXPECT_THAT(Opened("/simple/a/", 404, kLink), IsEmpty());
  EXPECT_THAT(Opened("/simple/a/", 200,
                     R"({"yanked": "{\"url\": \"https://other.test/p/a\""})"),
              IsEmpty());
  EXPECT_THAT(Opened("/a", 302, "https://other.test/a", "allowed.test"),
              IsEmpty());
}

TEST(DownloadsTest, ARedirectOpensOnePublicPath) {
  EXPECT_THAT(Opened("/a", 302, "https://store.test/b/c?signed"),
              ElementsAre("store.test:443/b/c"));
  for (const char* inner :
       {"http://10.1.2.3/", "http://localhost:8/", "//[::1]/"}) {
    EXPECT_THAT(Opened("/a", 302, inner), IsEmpty()) << inner;
  }
}

TEST(DownloadsTest, ARedirectIsNoPattern) {
  EXPECT_THAT(Opened("/a", 302, "https://store.test/**"), IsEmpty());
  EXPECT_THAT(Opened("/a", 302, "https://store.test/%2a"), IsEmpty());
}

TEST(DownloadsTest, AnAddressLeadsOnlyToItself) {
  const auto from = [](const std::string& registry, absl::string_view to) {
    return Opened("/a", 302, to, registry, registry);
  };
  EXPECT_THAT(from("10.0.0.1", "//10.0.0.1:9/b"), ElementsAre("10.0.0.1:9/b"));
  EXPECT_THAT(from("10.0.0.1", "//10.0.0.2/b"), IsEmpty());
  EXPECT_THAT(from("10.0.0.1", "//localhost:9/b"), IsEmpty());
  EXPECT_THAT(from("localhost", "//169.254.0.1/b"), IsEmpty());
}

}  // namespace
}  // namespace bailiff::registries
