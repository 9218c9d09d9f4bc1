#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/fs/windows_names.h"
#include "policy/windows/cmd_text.h"
#include "policy/windows/command_line.h"
#include "policy/windows/names.h"
#include "policy/windows/paths.h"
#include "tests/support/matchers.h"

namespace bailiff::windows {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Strings = std::vector<std::string>;

Strings AwkwardWords(std::mt19937& random) {
  constexpr absl::string_view kPieces[] = {
      "a", "2", " ", "\t", "\"", "\\", "\\", "^", "&", "|", "<",
      ">", "(", ")", "!",  "*",  "'",  "=",  ",", "é", "%"};
  Strings words(random() % 4);
  for (std::string& word : words) {
    for (size_t n = random() % 7; n > 0; --n) {
      absl::StrAppend(&word, kPieces[random() % std::size(kPieces)]);
    }
  }
  return words;
}

// Each command as name[arguments] and its redirections, or "?" and why not.
std::string Commands(absl::string_view text) {
  const auto commands = ReadCmdText(text);
  if (!commands.ok()) return absl::StrCat("? ", commands.status().message());
  return absl::StrJoin(*commands, " ", [](std::string* out, const auto& one) {
    absl::StrAppend(out, one.needs_success ? "&&" : "", one.name, "[",
                    one.arguments, "]");
    for (const CmdRedirection& redirection : one.redirections) {
      absl::StrAppend(out, redirection.writes ? ">" : "<", redirection.file);
    }
  });
}

TEST(WindowsQuoting, SplitsAsMicrosoftDocuments) {
  EXPECT_THAT(*SplitArguments(R"("a b c" d e)"),
              ElementsAre("a b c", "d", "e"));
  EXPECT_THAT(*SplitArguments(R"("ab\"c" "\\" d)"),
              ElementsAre("ab\"c", "\\", "d"));
  EXPECT_THAT(*SplitArguments(R"(a\\\b d"e f"g h)"),
              ElementsAre(R"(a\\\b)", "de fg", "h"));
  EXPECT_THAT(*SplitArguments(R"(a\\\"b c d)"),
              ElementsAre(R"(a\"b)", "c", "d"));
  EXPECT_THAT(*SplitArguments(R"(a\\\\"b c" d "")"),
              ElementsAre(R"(a\\b c)", "d", ""));
  EXPECT_EQ(SplitArguments(R"(a"b"" c d)"), std::nullopt);
}

TEST(WindowsQuoting, AnyArgumentsComeBack) {
  std::mt19937 random(8);
  for (int i = 0; i < 5000; ++i) {
    const Strings words = AwkwardWords(random);
    ASSERT_EQ(SplitArguments(QuoteArguments(words)), words);
  }
}

TEST(WindowsQuoting, NpmArgumentsPassThroughCmdOnceOrTwice) {
  std::mt19937 random(9);
  for (int i = 0; i < 3000; ++i) {
    const Strings words = AwkwardWords(random);
    const bool twice = i % 2 == 1;
    std::string body = "tool";
    for (const std::string& word : words) body += EscapeAsNpm(word, twice);
    const auto commands = ReadCmdText(body);
    ASSERT_TRUE(commands.ok()) << body << commands.status();
    ASSERT_EQ(commands->size(), 1) << body;
    const std::string& line = commands->front().arguments;
    ASSERT_EQ(SplitArguments(twice ? ReadAgain(line).value() : line), words);
  }
}

TEST(WindowsQuoting, BatchArgumentsComeBackOrAreRefused) {
  std::mt19937 random(10);
  int passed = 0;
  for (int i = 0; i < 3000; ++i) {
    const Strings words = AwkwardWords(random);
    const auto line = BatchLine("cmd", R"(C:\a&b (1)\x.bat)", words);
    if (!line.ok()) continue;
    ++passed;
    const std::string text = ReadCmdCall(line->substr(5)).value().text;
    const auto commands = ReadCmdText(text).value();
    ASSERT_EQ(commands.size(), 1) << text;
    ASSERT_EQ(commands[0].name, R"(C:\a&b (1)\x.bat)");
    ASSERT_EQ(SplitArguments(ReadAgain(commands[0].arguments).value()), words);
  }
  EXPECT_GT(passed, 1000);
  for (const std::string word : {"a\"&b", "50%", "a\nb", "a\rb"}) {
    EXPECT_FALSE(BatchLine("cmd", "x.bat", {&word, 1}).ok()) << word;
  }
  EXPECT_FALSE(BatchLine("cmd", "%a%.bat", {}).ok());
}

TEST(WindowsQuoting, MsysGetsNothingToExpand) {
  EXPECT_EQ(
      MsysLine("sh", Strings{"-c", "*", "@f", "'a'", R"(\"x)", R"(C:\a)", ""})
          .value(),
      R"("sh" -c "*" "@f" "'a'" ''"\\\"x" ''"C:\\a" "")");
}

TEST(WindowsQuoting, RefusesWhatWindowsWouldCutOrChange) {
  EXPECT_TRUE(ProgramLine("p", Strings{std::string(32762, 'a')}).ok());
  EXPECT_FALSE(ProgramLine("p", Strings{std::string(32763, 'a')}).ok());
  EXPECT_FALSE(ProgramLine("p", Strings{"\xFF"}).ok());
  EXPECT_FALSE(MsysLine("p", Strings{std::string(8001, 'a')}).ok());
  EXPECT_FALSE(CmdLine("cmd", std::string(8190, 'a')).ok());
}

TEST(WindowsNames, ProgramsAndExtensions) {
  EXPECT_EQ(ProgramName("Git.EXE"), "git");
  EXPECT_EQ(ProgramName("a.exe.Bat"), "a.exe");
  EXPECT_EQ(ProgramName("python3.12"), "python3.12");
  EXPECT_THAT(ProgramExtensions(".CMD;.JS; .exe;.cmd;"),
              ElementsAre(".cmd", ".exe"));
  EXPECT_EQ(ProgramExtensions(".VBS").size(), 4);
  EXPECT_THAT(SplitPathList(R"(C:\a;;"C:\b;c";.)"),
              ElementsAre(R"(C:\a)", R"(C:\b;c)", "."));
}

TEST(WindowsNames, NamesThatMeanSomethingElse) {
  for (const char* name :
       {"NUL", "con.txt", "aux .c", "COM1", "lpt9.a.b", "com\u00B2", "CONOUT$",
        "a:b", "a::$DATA", "a.", "a ", "...", "a*", "a<", "a\\b", "a\x01"}) {
    EXPECT_NE(NameProblem(name), "") << name;
  }
  for (const char* name :
       {"null", "com10", "com", "a.con", ".env", " a", ".."}) {
    EXPECT_EQ(NameProblem(name), "") << name;
  }
  for (const char* name : {"PROGRA~1", "git~2", "AB12CD~1.EXE", "ENV~1"}) {
    EXPECT_TRUE(LooksLikeShortName(name)) << name;
  }
  for (const char* name : {"a~", "longer-name~1", "a~1.json", "a.b~1"}) {
    EXPECT_FALSE(LooksLikeShortName(name)) << name;
  }
}

TEST(WindowsPaths, Resolve) {
  for (const auto& [text, path] :
       std::vector<std::pair<const char*, const char*>>{
           {R"(a\b/.\c\)", "/C:/ws/a/b/c"},
           {R"(..\..\..\x)", "/C:/x"},
           {R"(\x)", "/C:/x"},
           {"/", "/C:"},
           {"d:/x/..", "/D:"},
           {R"(\\?\d:\x)", "/D:/x"},
           {R"(\\srv\share\a\..\..\b)", "/UNC/srv/share/b"},
           {R"(\\?\UNC\srv\share)", "/UNC/srv/share"},
           {"C:x", "?"},
           {R"(\\.\pipe\x)", "?"},
           {R"(\\?\GLOBALROOT\x)", "?"},
           {R"(\\srv\..\C:\x)", "?"},
           {R"(\\srv\..\x)", "?"},
           {R"(.git.\hooks)", "?"},
           {R"(.git::$INDEX_ALLOCATION\hooks)", "?"},
           {R"(a\nul\..\b)", "?"}}) {
    EXPECT_EQ(ResolvePath("/C:/ws", text).value_or("?"), path) << text;
  }
}

TEST(WindowsPaths, OfGitBash) {
  EXPECT_EQ(FromBashPath("/c/a", "/C:/Git"), "c:/a");
  EXPECT_EQ(FromBashPath("/c/../d", "/C:/Git"), "d:/");
  EXPECT_EQ(FromBashPath("/bin/ls", "/C:/Git"), R"(C:\Git\usr\bin\ls)");
  EXPECT_EQ(FromBashPath("a/b", "/C:/Git"), "a/b");
  EXPECT_EQ(FromBashPath("/proc/cygdrive/c/a", "/C:/Git"), std::nullopt);
}

TEST(CmdText, ReadsTheSubset) {
  for (const auto& [text, read] :
       std::vector<std::pair<const char*, const char*>>{
           {"a x&&b & c", "a[ x] &&b[ ] c[]"},
           {"a || b && c", "a[ ] b[ ] c[]"},
           {"a x | b", "a[ x ] b[]"},
           {"a 'x & b' ; c", "a[ 'x ] b'[ ; c]"},
           {R"(a "x & y" ^& ^"z & b)", R"(a[ "x & y" & "z ] b[])"},
           {R"(a \"x & b)", R"(a[ \"x & b])"},
           {R"(@"C:\a b\c" x)", R"(C:\a b\c[ x])"},
           {"a x2>f y 2>>\"g h\" 2>&1 <i", "a[ x2 y   ]>f>g h<i"},
           {">f a", "a[]>f"},
           {"(a (x & b) >f & c )", "[]>f a[ (x ] b[] c[ )]"},
           {"ECHO. & a 100%", "echo[ ] a[ 100%]"},
           {"a 5% of 6%", "a[ 5% of 6%]"}}) {
    EXPECT_EQ(Commands(text), read) << text;
  }
}

TEST(CmdText, LeavesTheRestUnread) {
  for (const char* text : {"a %X%",   "a ^%X:a=b^%", "a %npm_package_config_^%",
                           "a\nb",    "if x==x a",   "for %i in (a) do b",
                           "CALL a",  "start a",     "start\\a",
                           "cd..",    "\"cd\" a",    "./a",
                           "c^url",   "cu\"rl\"",    ",a",
                           "A=1 b",   "a;b",         "@@a",
                           ":a & b",  "a\u00A0b",    "a ^",
                           "a x=2>f", "a >f,g",      "a >",
                           "a >&x",   "a >2>f",      "a ^& | b",
                           "(a) | b", "(a",          "(a) b",
                           "a &&",    "& a",         "()"}) {
    EXPECT_THAT(Commands(text), testing::StartsWith("? ")) << text;
  }
}

TEST(CmdText, ReadsTheCallOfCmd) {
  EXPECT_EQ(ReadCmdCall(R"( /D /s /C ""a b" c")").value().text, R"("a b" c)");
  EXPECT_EQ(ReadCmdCall(R"(/c"a & b" c)").value().text, "a & b c");
  EXPECT_EQ(ReadCmdCall(R"(/c "a b" c)").value().quoted_name, "a b");
  for (const char* line : {"", "/k a", "/v:on /c a", "a /c b", "/ca"}) {
    EXPECT_THAT(ReadCmdCall(line).status().message(), HasSubstr("only with"));
  }
}

}  // namespace
}  // namespace bailiff::windows
