#include <sys/stat.h>

#include "base/file.h"
#include "base/handle.h"
#include "base/host.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/shebang.h"
#include "base/utf8.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

TEST(Path, CleansWithoutLeavingTheRoot) {
  EXPECT_EQ(CleanPath("/a//b/./../c/"), "/a/c");
  EXPECT_EQ(CleanPath("/../.."), "/");
  EXPECT_EQ(CleanPath("a/../../b"), "../b");
  EXPECT_EQ(CleanPath(""), ".");
}

TEST(Path, ASharedPrefixIsNotContainment) {
  EXPECT_TRUE(IsWithin("/a/b", "/a"));
  EXPECT_TRUE(IsWithin("/a", "/"));
  EXPECT_FALSE(IsWithin("/ab", "/a"));
  EXPECT_FALSE(IsWithin("/a", ""));
  EXPECT_EQ(RelativeTo("/a/b/c", "/a"), "b/c");
  EXPECT_EQ(RelativeTo("/ab", "/a"), "/ab");
}

TEST(Path, WindowsPathsGoInAndComeBack) {
  for (const auto& [text, path] : std::map<std::string, std::string>{
           {R"(C:\a b\c)", "/C:/a b/c"},
           {R"(C:\)", "/C:/"},
           {R"(\\host\share\a)", "/UNC/host/share/a"},
           {R"(..\a)", "../a"}}) {
    EXPECT_THAT(FromWindowsPath(text), IsOkAndHolds(path));
    EXPECT_THAT(FromWindowsPath(path), IsOkAndHolds(path));
    EXPECT_EQ(ToWindowsPath(path), text);
  }
  EXPECT_THAT(FromWindowsPath(R"(\\?\c:\a)"), IsOkAndHolds("/C:/a"));
  EXPECT_THAT(FromWindowsPath(R"(\\?\UNC\h\s)"), IsOkAndHolds("/UNC/h/s"));
  EXPECT_EQ(ToWindowsPath("/C:"), R"(C:\)");
  for (const char* text :
       {"C:", "C:a", R"(\a)", "/a", R"(\\.\pipe\a)", R"(\\?\GLOBALROOT\a)"}) {
    EXPECT_FALSE(FromWindowsPath(text).ok()) << text;
  }
}

TEST(Utf8, ReplacesWhatIsNoCharacter) {
  EXPECT_TRUE(IsValidUtf8("aé€😀"));
  for (const char* bad : {"\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80",
                          "\xE0\x80\x80", "\x80", "\xE2\x82"}) {
    EXPECT_FALSE(IsValidUtf8(bad));
    EXPECT_TRUE(IsValidUtf8(ToValidUtf8(bad)));
  }
  EXPECT_EQ(ToValidUtf8("a\xFFz"), "a\uFFFDz");
}

TEST(Utf8, FindsAnUnfinishedCharacter) {
  EXPECT_EQ(UnfinishedUtf8Suffix("a\xF0\x9F\x98"), 3U);
  EXPECT_EQ(UnfinishedUtf8Suffix("a€"), 0U);
  EXPECT_EQ(UnfinishedUtf8Suffix("a\xFF"), 0U);
}

TEST(Utf8, EscapesWhatCouldForgeAPrompt) {
  EXPECT_EQ(EscapeForDisplay("é\n\x1b[2K\xC2\x9B\xFF"),
            "é\\n\\x1b[2K\\u{9b}\\xff");
}

TEST(Shebang, ReadsAsTheKernelDoes) {
  const Shebang line = ParseShebang("#! /bin/env  a b \nc").value_or(Shebang{});
  EXPECT_EQ(line.interpreter, "/bin/env");
  EXPECT_EQ(line.argument, "a b");
  EXPECT_EQ(ParseShebang("#!/bin/sh\r\n").value_or(Shebang{}).interpreter,
            "/bin/sh\r");
  EXPECT_FALSE(ParseShebang("#!\n/bin/sh"));
  EXPECT_FALSE(ParseShebang(" #!/bin/sh"));
}

TEST(File, ReadsUpToALimitAndOnlyRegularFiles) {
  const Scratch scratch;
  EXPECT_THAT(ReadFile(scratch.Write("f", "abc"), 3), IsOkAndHolds("abc"));
  EXPECT_THAT(ReadFile(scratch / "f", 2), FailsWith("limit of 2 bytes"));
  EXPECT_THAT(ReadFile("/proc/self/status", 9), FailsWith("limit"));
  ASSERT_EQ(mkfifo((scratch / "fifo").c_str(), 0600), 0);
  EXPECT_THAT(ReadFile(scratch / "fifo", 9), FailsWith("not a regular file"));
  EXPECT_TRUE(absl::IsNotFound(ReadFile(scratch / "f/g", 9).status()));
  EXPECT_THAT(Stat(scratch / "f" + '\0'), FailsWith("NUL"));
}

TEST(Handle, AClosedPipeIsAnErrorAndNoSignal) {
  ASSERT_OK_AND_ASSIGN(Pipe pipe, Pipe::Create());
  pipe.read.Close();
  EXPECT_THAT(WriteAll(pipe.write.get(), "x"), FailsWith("Broken pipe"));
}

TEST(Sha256, MatchesTheStandardsExample) {
  const Scratch scratch;
  ASSERT_OK_AND_ASSIGN(Handle file, OpenRegularFile(scratch.Write("f", "abc")));
  EXPECT_EQ(Sha256("abc"),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_THAT(Sha256OfFile(file), IsOkAndHolds(Sha256("abc")));
}

TEST(Host, IgnoresARelativeStateHome) {
  EXPECT_EQ((Host{{{"XDG_STATE_HOME", "x"}}, "/h"}).StateDirectory(),
            "/h/.local/state/bailiff");
  EXPECT_EQ((Host{{{"XDG_STATE_HOME", "/x"}}, "/h"}).StateDirectory(),
            "/x/bailiff");
}

}  // namespace
}  // namespace bailiff
