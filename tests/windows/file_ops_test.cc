#include <cstdlib>

#include "absl/strings/escaping.h"
#include "bailiff/bailiff.hpp"
#include "base/path.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

class WindowsFileOps : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK_AND_ASSIGN(const Policy policy,
                         Policy::Parse("version: 1 sandbox { minimum: NONE }"));
    ASSERT_OK_AND_ASSIGN(
        runner_,
        Runner::Create(policy, {.workspace = ToWindowsPath(scratch_ / "ws"),
                                .prepared_sandboxes = 0,
                                .host = scratch_.MakeHost()}));
  }

  static TextProto At(const std::string& path, const char* more = "") {
    return TextProto(absl::StrCat("path: '", absl::CEscape(path), "' ", more));
  }

  // The file's text, or the name of the error.
  std::string Cat(const std::string& path) {
    const auto read = files().ReadFile(At(path));
    return read.ok() ? read->text()
                     : absl::StatusCodeToString(read.status().code());
  }

  Files& files() { return runner_->files(); }

  Scratch scratch_;
  std::unique_ptr<Runner> runner_;
};

TEST_F(WindowsFileOps, ChangeAndDescribeFiles) {
  ASSERT_OK(
      files().WriteFile(At("d\\sub\\f", "text: 'old' make_parents: true")));
  EXPECT_OK(files().WriteFile(
      At("D/SUB/F", "text: 'a\\r\\n' expected { text: 'old' }")));
  EXPECT_OK(files().WriteFile(At("d/sub/f", "text: 'b' append: true")));
  EXPECT_OK(files().WriteFile(At("d/sub/f", "text: 'bc' offset: 3")));
  EXPECT_OK(files().EditFile(At("d/sub/f", "old_text: 'a' new_text: '1\\n2'")));
  EXPECT_OK(files().WriteFile(At("d/fixed", "mode: 0444")));
  EXPECT_THAT(files().WriteFile(At("d/fixed")), FailsWith("fixed"));
  EXPECT_OK(
      files().Copy(TextProto("source: 'd' destination: 'e' recursive: true")));
  EXPECT_OK(files().Move(TextProto("source: 'e' destination: '/tmp/e'")));
  EXPECT_EQ(Cat("/tmp/e/sub/f"), "1\r\n2\r\nbc");
  EXPECT_EQ(Cat(ToWindowsPath(scratch_ / "ws/d/sub/f")), "1\r\n2\r\nbc");

  ASSERT_OK_AND_ASSIGN(const auto list,
                       files().List(At("d", "recursive: true")));
  ASSERT_EQ(list.entries_size(), 3);
  const v1::FileEntry& entry = list.entries(2);
  EXPECT_EQ(entry.path(), "d\\sub\\f");
  EXPECT_THAT(entry.owner(), testing::StartsWith("S-1-"));
  ASSERT_OK_AND_ASSIGN(const auto copy,
                       files().Stat(TextProto("paths: '/tmp/e/sub/f'")));
  EXPECT_EQ(copy.entries(0).modified_us(), entry.modified_us());
  EXPECT_OK(files().Delete(At("d", "recursive: true")));
  EXPECT_FALSE(scratch_.Exists("ws/d"));
}

TEST_F(WindowsFileOps, NoOtherSpellingReachesACoveredFile) {
  scratch_.Write("ws/.env", "secret");
  scratch_.Write("ws/.vscode/tasks.json", "");
  scratch_.Write("out/f", "secret");
  for (const std::string& path : std::vector<std::string>{
           ".env", ".ENV", ".env.", ".env ", ".env::$DATA", "ENV~1",
           "..\\out\\f", ToWindowsPath(scratch_ / "out/f"),
           "\\\\?\\" + ToWindowsPath(scratch_ / "ws/.env")}) {
    EXPECT_NE(Cat(path), "secret") << path;
  }
  for (const char* path : {".VSCode\\tasks.json", ".vscode.\\x", ".envrc ",
                           "f:stream", "nul", "COM1.txt"}) {
    EXPECT_FALSE(files().WriteFile(At(path, "make_parents: true")).ok())
        << path;
  }
}

TEST_F(WindowsFileOps, FollowAJunctionOnlyAsFarAsThePolicyAllows) {
  scratch_.Write("out/f", "secret");
  scratch_.Write("ws/d/f", "plain");
  for (const auto& [link, target] :
       {std::pair("ws/way", "out"), {"ws/near", "ws/d"}}) {
    std::system(absl::StrCat("mklink /J \"", ToWindowsPath(scratch_ / link),
                             "\" \"", ToWindowsPath(scratch_ / target),
                             "\" > nul 2>&1")
                    .c_str());
  }
  if (!scratch_.Exists("ws/way/f"))
    GTEST_SKIP() << "this system makes no junctions";
  EXPECT_EQ(Cat("way/f"), "PERMISSION_DENIED");
  EXPECT_EQ(Cat("near/f"), "plain");
  EXPECT_OK(files().Copy(TextProto("source: 'near' destination: 'copy'")));
  EXPECT_EQ(Cat("copy/f"), "plain");
  EXPECT_OK(files().Delete(At("way", "recursive: true")));
  EXPECT_TRUE(scratch_.Exists("out/f"));
}

TEST_F(WindowsFileOps, SearchAndKeepTheResults) {
  scratch_.Write("ws/d/f", "one\r\ntwo\r\ntwo");
  scratch_.Write("ws/.env", "two");
  ASSERT_OK_AND_ASSIGN(
      const auto first,
      files().StartSearch(
          TextProto("pattern: 'two' include_hidden: true page_size: 1")));
  SetUp();
  v1::ReadSearchRequest again;
  again.set_search_id(first.search_id());
  ASSERT_OK_AND_ASSIGN(const auto page, files().ReadSearch(again));
  EXPECT_EQ(page.state(), v1::SearchPage::FINISHED);
  ASSERT_EQ(page.matches_size(), 2);
  EXPECT_EQ(page.matches(0).path(), "d\\f");
  EXPECT_EQ(page.excluded_size(), 1);
}

}  // namespace
}  // namespace bailiff
