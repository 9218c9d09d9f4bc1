#include "services/files/text/patch.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "services/files/text/excerpts.h"
#include "tests/support/matchers.h"

namespace bailiff::file_ops {
namespace {

constexpr char kNames[] = "--- a/f\n+++ b/f\n";

absl::StatusOr<std::string> Patched(absl::string_view file,
                                    absl::string_view hunks,
                                    absl::string_view head = kNames) {
  ASSIGN_OR_RETURN(const auto patch, ReadPatch(absl::StrCat(head, hunks)));
  return ApplyHunks(file, patch.at(0));
}

// As in "old>new:hunks".
std::string FilesIn(absl::string_view text) {
  const auto patch = ReadPatch(text);
  if (!patch.ok()) return std::string(patch.status().message());
  return absl::StrJoin(*patch, " ", [](std::string* out, const FilePatch& one) {
    absl::StrAppend(out, one.old_path, ">", one.new_path, ":",
                    one.hunks.size());
  });
}

TEST(Patch, TakesHunksAsModelsWriteThem) {
  const struct {
    const char *file, *hunks, *patched;
  } cases[] = {
      {"a\nb\nc\n", "@@ -70,9 +70,1 @@ main\n a\n-b\n+x\n", "a\nx\nc\n"},
      {"a\nb\nc\n", "@@ -1 +1 @@\n-a\n+x\n b\n-c\n", "x\nb\n"},
      {"a\n\nb\n", "@@ ... @@\n a\n\n-b\n+x\n\n\n", "a\n\nx\n"},
      {"a\nb\n", "-b\n+x", "a\nx\n"},
      {"a\nb\n", "@@\n-a\n+x\n    ", "x\nb\n"},
      {"a\nb\n", "@@ -1 +1 @@\n-a\n+x\n  \n", "x\nb\n"},
      {"a\nb\nc\n", "@@\n-c\n+z\n@@\n-a\n+x\n```\nDone.\n", "x\nb\nz\n"},
      {"a\na\na\n", "@@ -2 +2 @@\n-a\n+x\n", "a\nx\na\n"},
      {"0\nb\na\na\n", "@@ -1 +1 @@\n-b\n+y\n@@ -3 +3 @@\n-a\n+x\n",
       "0\ny\na\nx\n"},
      {"a\nb\n", "@@ -1,0 +2 @@\n+x\n", "a\nx\nb\n"},
      {"-- a\nb\n", "@@ -1,2 +1,2 @@\n--- a\n+++ x\n b\n", "++ x\nb\n"},
      // The last line's end, the other line ends, and the mark.
      {"a\nb", "@@\n-b\n+x\n+y\n", "a\nx\ny"},
      {"a\nb", "@@\n b\n+x\n", "a\nb\nx"},
      {"a", "@@\n-a\n\\ No newline at end of file\n+a\n", "a\n"},
      {"a\n", "@@\n-a\n+a\n\\ No newline at end of file\n", "a"},
      {"a\r\nb\r\n", "@@\n a\n+x\n b\n+y\n", "a\r\nx\r\nb\r\ny\r\n"},
      {"a\nb\r\n", "@@\n-b\n+x\n", "a\nx\r\n"},
      {"\uFEFFa\n", "@@\n+x\n a\n", "\uFEFFx\na\n"},
      {"\uFEFFa\n", "@@\n-\uFEFFa\n+\uFEFFx\n", "\uFEFFx\n"},
  };
  for (const auto& [file, hunks, patched] : cases) {
    EXPECT_THAT(Patched(file, hunks), IsOkAndHolds(patched)) << hunks;
    const std::string saved = absl::StrReplaceAll(
        absl::StrCat("\uFEFF", kNames, hunks), {{"\n", "\r\n"}});
    EXPECT_THAT(Patched(file, saved, ""), IsOkAndHolds(patched)) << hunks;
  }
}

TEST(Patch, GuessesNothing) {
  EXPECT_THAT(Patched("a\nb\na\n", "@@ -9 +9 @@\n-a\n+x\n"),
              FailsWith("hunk 1 fits at lines 1, 3"));
  EXPECT_THAT(Patched("a\nb\n", "@@\n-a\n b\n@@\n-b\n"), FailsWith("overlap"));
  EXPECT_THAT(Patched("a\n", "@@ -5,0 +6 @@\n+x\n"), FailsWith("no context"));
  EXPECT_THAT(Patched("a\nb\nc\n", "@@\n-a\nb\n-c\n"),
              FailsWith("line 5 of the patch: each line of a hunk starts"));
  EXPECT_THAT(Patched("a\nb\nc\n", "@@ -1 +0,0 @@\n-a\nb\n-c\n"),
              FailsWith("line 6 of the patch: this change is in no hunk"));
  EXPECT_THAT(
      Patched("if (x) {\n\trun();\n}\n", "@@\n if (x) {\n-  run();\n"),
      FailsWith(
          "differs at line 2, in white space:\n1\tif (x) {\n2\t\trun();"));
  EXPECT_THAT(Patched("a\n", "@@\n-a\n", ""), FailsWith("no file is named"));
  EXPECT_THAT(Patched("a\n", ""), FailsWith("no change follows"));
  EXPECT_THAT(ReadPatch("hello"), FailsWith("names no file"));
  EXPECT_THAT(ReadPatch("diff --git a/l b/l\nnew file mode 120000\n"),
              FailsWith("no symlink"));
  EXPECT_THAT(ReadPatch("diff --git a/f b/f\nindex 1..2\nGIT binary patch\n"),
              FailsWith("no binary"));
}

TEST(Patch, ReadsTheNames) {
  EXPECT_EQ(FilesIn("diff --git b/x b/x\nnew file mode 100644\n--- "
                    "/dev/null\n+++ b/x\n@@\n+a\n--- f\n+++ b/f\n@@\n+a\n"),
            ">b/x:1 f>f:1");
  EXPECT_EQ(
      FilesIn("Here:\n```diff\n--- x/f\t2020\n+++ x/f\t2021\n@@ -1,2 +1,2 "
              "@@\n-a\n+b\n--- /dev/null\n+++ b/g\n@@\n+a\n--- a/h\n+++ "
              "/dev/null\n--- i.orig\n+++ i\n@@\n-a\n```\n"),
      "x/f>x/f:1 >g:1 h>:0 i>i:1");
  EXPECT_EQ(
      FilesIn("diff --git \"a/\\303\\251\" b/y z\nrename from "
              "\"\\303\\251\"\nrename to y z\ndiff --git a/e f b/e f\nnew "
              "file mode 100644\n"),
      "\u00e9>y z:0 >e f:0");
  EXPECT_EQ(
      FilesIn("*** Begin Patch\n*** Add File: n\n+x\n*** Delete File: "
              "d\n*** Update File: u\n*** Move to: v\n@@\n-a\n@@\n-b\n*** "
              "End Patch\n"),
      ">n:1 d>:0 u>v:2");
}

TEST(Patch, FollowsTheLandmarksOfABlock) {
  constexpr char kFile[] = "def f():\n  pass\ndef g():\n  pass\n";
  constexpr char kHead[] = "*** Begin Patch\n*** Update File: f\n";
  for (const char* hunk : {"@@ def g():\n-  pass\n+  go\n",
                           "@@\n-  pass\n+  go\n*** End of File\n"}) {
    EXPECT_THAT(Patched(kFile, hunk, kHead),
                IsOkAndHolds("def f():\n  pass\ndef g():\n  go\n"));
  }
  EXPECT_THAT(Patched(kFile, "@@ class H\n-  pass\n", kHead),
              FailsWith("not in the file"));
}

TEST(Excerpts, ADiffIsShortAndShowsTheChange) {
  const std::string filler(5000, 'x');
  const std::string diff =
      ShortDiff(filler + "old" + filler, filler + "new" + filler);
  EXPECT_LT(diff.size(), 700);
  EXPECT_THAT(diff, testing::AllOf(testing::HasSubstr("xoldx"),
                                   testing::HasSubstr("xnewx")));
  EXPECT_LT(ShortDiff("", std::string(100'000, '\n')).size(), 3200);
}

}  // namespace
}  // namespace bailiff::file_ops
