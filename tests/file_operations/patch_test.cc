#include <cstdio>
#include <map>
#include <random>

#include "base/sha256.h"
#include "tests/file_operations/fixture.h"

namespace bailiff {
namespace {

using testing::HasSubstr;
using testing::Not;

class Patching : public FileOpsTest {
 protected:
  std::string Described() const {
    return scratch_.Setup(
        "find . -name .git -prune -o -type f -printf '%p %m ' -exec cksum {} "
        "\\; | sort");
  }
};

constexpr char kChangeA[] = "--- a/a\n+++ b/a\n@@\n-1\n+2\n";

std::string Making(const std::string& path) {
  return "--- /dev/null\n+++ b/" + path + "\n@@\n+ref: refs/heads/x\n";
}

TEST_F(Patching, SeveralEditsApplyAllOrNone) {
  scratch_.Write("ws/f", "\uFEFFone\r\ntwo\r\nconst three = 3;\r\n");
  const std::string first = "path: 'f' edits { old_text: 'one' new_text: '1' }";
  EXPECT_THAT(Edit(first + "edits { old_text: 'const three = 4;' }"),
              Conflicts("edit 2 of 2, so none was made: conflict: old_text "
                        "occurs 0 times. The nearest text differs at line "
                        "3:\n3\tconst three = 3;"));
  EXPECT_THAT(Edit(first + "old_text: 'two'"), FailsWith("either edits"));
  ASSERT_OK_AND_ASSIGN(
      const auto done,
      Edit(first + "edits { old_text: '1\\ntwo' new_text: '1\\n2' }"));
  EXPECT_EQ(Cat("f"), "\uFEFF1\r\n2\r\nconst three = 3;\r\n");
  EXPECT_EQ(done.replacements(), 2);
  EXPECT_EQ(done.diff(),
            "@@ -1,3 +1,3 @@\n-one\n-two\n+1\n+2\n const three = 3;\n");
}

TEST_F(Patching, WhatGitWritesLeadsToTheSameTree) {
  std::mt19937 random(7);
  const auto change = [&](const std::string& text) {
    constexpr const char* kLines[] = {"\n", "-- x\n", "++ y\n", "a\r\n",
                                      "@@\n"};
    std::string changed = text;
    for (int n = random() % 4; n > 0; --n) {
      const size_t at =
          changed.rfind('\n', random() % (changed.size() + 1)) + 1;
      changed.replace(at, random() % 9, kLines[random() % std::size(kLines)]);
    }
    return changed;
  };
  std::map<std::string, std::string> old;
  for (int i = 0; i < 60; ++i) {
    std::string text = i % 9 == 0 ? "\uFEFF" : "";
    for (int n = random() % 40; n > 0; --n) {
      absl::StrAppend(&text, i, " ", random() % 6, i % 4 == 0 ? "\r\n" : "\n");
    }
    const std::string name =
        absl::StrCat("ws/", i % 3, i % 7 ? "/f" : "/\u00e9 ", i);
    scratch_.Write(name, old[name] = change(text));
  }
  scratch_.Setup(
      "git init -q; git add -A; git -c user.name=n -c user.email=e commit -qm "
      "1");
  for (const auto& [name, text] : old) {
    const unsigned what = random() % 8;
    if (what < 3) std::remove((scratch_ / name).c_str());
    if (what == 0) continue;
    scratch_.Write(what < 4 ? name + ".d/moved" : name, change(text),
                   what % 2 ? 0755 : 0644);
  }
  const std::string wanted = Described();
  const std::string patch = scratch_.Setup(
      "git add -A; git -c user.name=n -c user.email=e commit -qm 2; git "
      "format-patch -C -C -1 --stdout; git reset -q --hard HEAD~");
  for (const char* kind :
       {"rename from", "copy from", "deleted file", "new mode"}) {
    EXPECT_THAT(patch, HasSubstr(kind));
  }
  const std::string before = Described();
  Open("undo { enabled: true }");
  ASSERT_OK_AND_ASSIGN(const auto done, Patch(patch));
  EXPECT_EQ(Described(), wanted);
  EXPECT_EQ(runner_->history().List({}).value().total(), 1);
  EXPECT_NE(done.undo().checkpoint_id(), "");
  EXPECT_TRUE(runner_->history().Undo({}).value().done());
  EXPECT_EQ(Described(), before);
}

TEST_F(Patching, OneFileThatFailsLeavesAllAsTheyWere) {
  scratch_.Setup(
      "git init -q; echo 1 | tee a gone ro ../out/far > .env; chmod 444 ro; ln "
      "-s ../out/far far; ln -s .env soft; ln .env hard");
  Open("undo { enabled: true }");
  const std::string before = Found() + Described();
  const std::string good =
      kChangeA + Making("new/deep/f") + "--- a/gone\n+++ /dev/null\n";
  const auto changing = [](const std::string& path) {
    return "--- a/" + path + "\n+++ b/" + path + "\n@@\n-1\n+2\n";
  };
  for (const std::string& bad :
       {changing(".env"), changing("far"), changing("soft"), changing("hard"),
        changing("ro"), changing("../out/far"), Making(".git/hooks/pre-commit"),
        Making(".mcp.json"), std::string("--- a/.env\n+++ b/shown\n"),
        std::string("--- a/ro\n+++ b/.env.local\n"),
        // Each of these would pass alone.
        Making("r/HEAD") + Making("r/config") + Making("r/objects/x") +
            Making("r/refs/x")}) {
    EXPECT_THAT(Patch(good + bad), Refused("")) << bad;
    EXPECT_EQ(Found() + Described(), before) << bad;
  }
  for (const std::string& bad :
       {changing("a"), changing("missing"), Making("ro"), Making("new"),
        std::string("--- a/a\n+++ /dev/null\n@@ -0,0 +1 @@\n+x\n")}) {
    EXPECT_FALSE(Patch(good + bad).ok()) << bad;
    EXPECT_EQ(Found() + Described(), before) << bad;
  }
  EXPECT_EQ(runner_->history().List({}).value().total(), 0);
  ASSERT_OK_AND_ASSIGN(const auto done, Patch(good));
  EXPECT_EQ(done.files(0).diff(), "@@ -1,1 +1,1 @@\n-1\n+2\n");
  EXPECT_EQ(done.files(0).sha256(), Sha256("2\n"));
  EXPECT_EQ(done.files(2).change(), v1::PatchedFile::REMOVED);
  EXPECT_OK(Patch("--- a/n\n+++ b/n\n@@ -0,0 +1 @@\n+x\n"));
  EXPECT_EQ(Cat("n"), "x\n");
}

TEST_F(Patching, NoAnswerOrLogQuotesWhatItShouldNot) {
  scratch_.Setup(
      "echo '//registry.example/:_authToken=CANARY12345678' | tee .npmrc .env "
      "> plain; chmod 200 plain; echo 'a line with CONTENT' > f");
  Open("audit { log: '" + scratch_ / "out/log" + "' }");
  for (const std::string path : {".npmrc", ".env", "plain"}) {
    const absl::Status edited =
        Edit("path: '" + path + "' old_text: 'registry.example/:_authTokn'")
            .status();
    const absl::Status patched =
        Patch("--- " + path + "\n+++ " + path + "\n@@\n+x\n").status();
    EXPECT_THAT(edited, Refused(""));
    EXPECT_THAT(patched, Refused(""));
    EXPECT_THAT(edited.ToString(), Not(HasSubstr("CANARY")));
  }
  EXPECT_THAT(Edit("path: 'f' old_text: 'a line without'"),
              Conflicts("CONTENT"));
  EXPECT_THAT(scratch_.Read("out/log"),
              testing::AllOf(HasSubstr("0 times"), Not(HasSubstr("CONTENT"))));
}

}  // namespace
}  // namespace bailiff
