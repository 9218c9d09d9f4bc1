#include "base/sha256.h"
#include "tests/file_operations/fixture.h"

namespace bailiff {
namespace {

using Changing = FileOpsTest;
using absl::StatusCode;

TEST_F(Changing, CreatingMakesParentsAndTakesAMode) {
  EXPECT_THAT(Write("path: 'a/b/f'"),
              Fails(StatusCode::kNotFound, "make_parents"));
  EXPECT_TRUE(Write("path: 'a/b/f' text: 'x' make_parents: true mode: 0777")
                  ->created());
  EXPECT_THAT(Mkdir("path: 'c/d'"),
              Fails(StatusCode::kNotFound, "make_parents"));
  EXPECT_TRUE(Mkdir("path: 'c/d' make_parents: true mode: 0733")->created());
  EXPECT_FALSE(Mkdir("path: 'c/d' make_parents: true")->created());
  EXPECT_THAT(Mkdir("path: 'c/d'"), Fails(StatusCode::kAlreadyExists, "c/d"));
  EXPECT_THAT(Write("path: 'g' mode: 644"), FailsWith("0644 is 420"));
  EXPECT_THAT(Write("path: 'g/'"), FailsWith("ends in a slash"));
  EXPECT_EQ(scratch_.Setup("stat -c %a a/b/f c/d"), "777\n733\n");
  EXPECT_EQ(Found(), "a a/b a/b/f c c/d");
}

TEST_F(Changing, AReplacementKeepsTheModeAndTheLink) {
  scratch_.Setup(
      "echo old > f; chmod 751 f; ln -s f link; echo ro > ro; chmod 444 ro");
  EXPECT_EQ(Write("path: 'link' text: 'new' mode: 0600")->sha256(),
            Sha256("new"));
  EXPECT_EQ(scratch_.Setup("cat f; stat -c %a f; readlink link"),
            "new751\nf\n");
  EXPECT_THAT(Write("path: 'ro'"), Refused("ro: Permission denied"));
  EXPECT_EQ(Found(), "f link ro");
}

TEST_F(Changing, AFailedExpectationIsAConflictAndChangesNothing) {
  scratch_.Write("ws/f", "old");
  const std::string digest = "sha256: '" + Sha256("old") + "'";
  for (const std::string& wrong : std::vector<std::string>{
           "size: 4", "text: 'ol'", "data: 'olde'", "absent: true",
           "sha256: '" + Sha256("odd") + "'"}) {
    const std::string request = "path: 'f' expected { " + wrong + " } ";
    EXPECT_THAT(Write(request), Conflicts("f: conflict")) << wrong;
    EXPECT_THAT(Write(request + "append: true text: '+'"), Conflicts(""))
        << wrong;
    EXPECT_THAT(Edit(request + "old_text: 'o'"), Conflicts("")) << wrong;
    EXPECT_THAT(Delete(request), Conflicts("")) << wrong;
  }
  EXPECT_THAT(Write("path: 'g' expected { size: 0 }"),
              Conflicts("does not exist"));
  EXPECT_OK(Write("path: 'f' text: 'new' expected { size: 3 text: 'old' " +
                  digest + "}"));
  EXPECT_EQ(Cat("f"), "new");
}

TEST_F(Changing, AWriteAtAnOffsetReplaysAndResumes) {
  EXPECT_THAT(Write("path: 'f' offset: 1"),
              Fails(StatusCode::kOutOfRange, "gap"));
  EXPECT_EQ(Write("path: 'f' offset: 0 text: 'abc'")->bytes_written(), 3);
  EXPECT_EQ(Write("path: 'f' offset: 0 text: 'abc'")->bytes_written(), 0);
  EXPECT_EQ(Write("path: 'f' offset: 2 text: 'cde'")->bytes_written(), 2);
  EXPECT_EQ(Write("path: 'f' offset: 1 text: 'b'")->bytes_written(), 0);
  EXPECT_THAT(Write("path: 'f' offset: 4 text: 'Efg'"), Conflicts("different"));
  EXPECT_THAT(Write("path: 'f' offset: 6 text: 'g'"),
              Fails(StatusCode::kOutOfRange, "has 5"));
  EXPECT_EQ(Write("path: 'f' append: true data: 'f'")->file().size(), 6);
  EXPECT_EQ(Cat("f"), "abcdef");
}

TEST_F(Changing, AnEditExpectsOneMatchUnlessTold) {
  scratch_.Write("ws/f", "a b a", 0755);
  EXPECT_THAT(Edit("path: 'f' old_text: 'a' new_text: 'x'"),
              Conflicts("2 times"));
  EXPECT_THAT(Edit("path: 'f' old_text: 'q'"), Conflicts("0 times"));
  ASSERT_OK_AND_ASSIGN(
      const auto edited,
      Edit("path: 'f' old_text: 'a' new_text: 'aa' expected_count: 2"));
  EXPECT_EQ(edited.file().mode(), 0755);
  EXPECT_EQ(Cat("f"), "aa b aa");
  scratch_.Write("ws/f", "a\xFF");
  EXPECT_THAT(Edit("path: 'f' old_text: 'a'"), FailsWith("not valid UTF-8"));
}

constexpr char kSmallTree[] =
    "mkdir -p d/sub; echo x > d/sub/f; chmod 750 d/sub/f d/sub; ln -s ../gone "
    "d/link; "
    "truncate -s 1M d/holes; touch -h -d @1000 d/sub/f d/link d/holes d/sub d";
constexpr char kShowTree[] =
    "find . -printf '%P %y %m %T@ %l\\n' | LC_ALL=C sort; "
    "cat sub/f; cksum holes";

TEST_F(Changing, ACopyKeepsTimesModesAndSymlinks) {
  scratch_.Setup(kSmallTree);
  EXPECT_THAT(Copy("source: 'd' destination: 'e'"), FailsWith("set recursive"));
  EXPECT_EQ(
      Copy("source: 'd' destination: 'x/e' recursive: true make_parents: true")
          ->entries(),
      5);
  EXPECT_EQ(scratch_.Setup(absl::StrCat("cd x/e; ", kShowTree)),
            scratch_.Setup(absl::StrCat("cd d; ", kShowTree)));
}

TEST_F(Changing, CopyAndMoveOverwriteOnlyWhenTold) {
  scratch_.Setup(
      "mkdir -p d/sub e; echo -n 1 > d/f; echo -n 2 > e/f; touch e/g; ln -s d "
      "link");
  const auto exists = Fails(StatusCode::kAlreadyExists, "overwrite");
  EXPECT_THAT(Copy("source: 'd/f' destination: 'e/f'"), exists);
  EXPECT_THAT(Move("source: 'd/f' destination: 'e/f'"), exists);
  EXPECT_THAT(Move("source: 'd' destination: 'e' overwrite: true"),
              FailsWith("not empty"));
  EXPECT_THAT(Move("source: 'd/f' destination: 'e' overwrite: true"),
              FailsWith("each other"));
  for (const char* inside : {"d", "d/sub/x", "link/x"}) {
    const std::string ends = absl::StrCat(
        "source: 'd' overwrite: true destination: '", inside, "' ");
    EXPECT_THAT(Copy(ends + "recursive: true"), FailsWith("inside it"));
    EXPECT_THAT(Move(ends), FailsWith("inside it"));
  }
  EXPECT_EQ(Cat("e/f"), "2");
  EXPECT_OK(
      Copy("source: 'd' destination: 'e' recursive: true overwrite: true"));
  EXPECT_EQ(Cat("e/f"), "1");
  EXPECT_FALSE(
      Move("source: 'e/g' destination: 'e/f' overwrite: true")->copied());
  EXPECT_OK(Copy("source: 'link' destination: 'd/f' overwrite: true"));
  EXPECT_EQ(scratch_.Setup("readlink d/f"), "d\n");
  EXPECT_EQ(Found("e"), "f sub");
}

TEST_F(Changing, AMoveAcrossFileSystemsLosesNothing) {
  if (!ThisMachine().Allows(v1::FULL))
    GTEST_SKIP() << "/tmp is no file system of its own here";
  scratch_.Setup(absl::StrCat(kSmallTree, "; head -c 3M /dev/urandom > big"));
  Open("limits { temp_bytes: 2097152 }");
  const std::string before = scratch_.Setup(absl::StrCat("cd d; ", kShowTree));
  EXPECT_TRUE(Move("source: 'd' destination: '/tmp/d'")->copied());
  EXPECT_EQ(Found(), "big");
  EXPECT_THAT(Finish(*runner_, Shell(absl::StrCat("cd /tmp/d; ", kShowTree))),
              Printed(before));
  EXPECT_OK(Move("source: '/tmp/d' destination: 'd'"));

  scratch_.Setup("mv big d/sub/");
  EXPECT_THAT(Move("source: 'd' destination: '/tmp/d'"),
              FailsWith("No space left"));
  scratch_.Setup("rm d/sub/big; mkfifo d/sub/pipe");
  EXPECT_THAT(Move("source: 'd' destination: '/tmp/d'"), FailsWith("FIFO"));
  EXPECT_EQ(List("path: '/tmp'")->total_entries(), 0);
  EXPECT_EQ(Found("d"), "holes link sub sub/f sub/pipe");
}

TEST_F(Changing, ALinkCannotReplaceItsOwnTarget) {
  scratch_.Setup(
      "mkdir a b; echo kept > b/f; ln -s ../b/f a/f; ln -s b/f link");
  const std::string onto = " destination: 'b/f' overwrite: true";
  EXPECT_THAT(Copy("source: 'link'" + onto), FailsWith("a symlink to it"));
  EXPECT_THAT(Move("source: 'link'" + onto), FailsWith("a symlink to it"));
  EXPECT_THAT(
      Copy("source: 'a' destination: 'b' overwrite: true recursive: true"),
      FailsWith("a symlink to it"));
  EXPECT_EQ(scratch_.Read("ws/b/f"), "kept\n");
}

TEST_F(Changing, PathsThatEndOddlyMeanWhatTheyDoToACommand) {
  scratch_.Setup("mkdir -p a/b; touch a/f; ln -s a link");
  for (const char* path : {"a/b/..", "a/b/../", "a/."}) {
    EXPECT_THAT(Delete(absl::StrCat("recursive: true path: '", path, "'")),
                Fails(StatusCode::kInvalidArgument, "name the folder"));
  }
  EXPECT_THAT(List("path: 'a/f'"),
              Fails(StatusCode::kFailedPrecondition, "Not a directory"));
  EXPECT_OK(Copy("source: 'link/' destination: 'c' recursive: true"));
  EXPECT_EQ(Found("c"), "b f");
}

TEST_F(Changing, AnEditWhoseMatchesOverlapIsAmbiguous) {
  scratch_.Write("ws/f", "}\n}\n}\n");
  EXPECT_THAT(Edit(R"(path: 'f' old_text: '}\n}\n' new_text: 'x')"),
              Conflicts("occurs 2 times"));
}

TEST_F(Changing, DeletingATreeNeedsRecursiveAndFollowsNoLink) {
  scratch_.Setup(
      "mkdir -p d/sub keep empty; touch d/sub/f keep/f; ln -s ../keep d/link; "
      "ln -s keep link");
  EXPECT_THAT(Delete("path: 'd'"), FailsWith("set recursive"));
  EXPECT_THAT(Delete("path: 'link/' recursive: true"),
              FailsWith("Not a directory"));
  EXPECT_EQ(Delete("path: 'd' recursive: true")->entries(), 4);
  EXPECT_OK(Delete("path: 'link' recursive: true"));
  EXPECT_OK(Delete("path: 'empty'"));
  EXPECT_THAT(Delete("path: 'd'"), Fails(StatusCode::kNotFound, "d: "));
  EXPECT_OK(Delete("path: 'd/sub' ignore_missing: true"));
  for (const char* top : {".", "keep/..", "/tmp"}) {
    EXPECT_THAT(Delete(absl::StrCat("recursive: true path: '", top, "'")),
                Refused("the top"));
  }
  EXPECT_EQ(Found(), "keep keep/f");
}

}  // namespace
}  // namespace bailiff
