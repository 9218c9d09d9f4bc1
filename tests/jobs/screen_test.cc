#include "services/jobs/screen/screen.h"

#include "absl/strings/str_cat.h"
#include "services/jobs/screen/grid.h"
#include "tests/support/matchers.h"

namespace bailiff::jobs {
namespace {

using testing::ElementsAre;

v1::TerminalSize SizeOf(int columns, int rows) {
  return TextProto(absl::StrCat("columns: ", columns, " rows: ", rows));
}

v1::TerminalView Drawn(const std::string& bytes,
                       const Redactor& redactor = {}) {
  Screen screen(SizeOf(20, 4));
  screen.Write(bytes);
  return screen.View(0, false, redactor);
}

std::string Repeated(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

TEST(ScreenTest, AMenuReadsAsItIsDrawn) {
  const v1::TerminalView view = Drawn(
      "$ menu\r\n\x1b[?1049h\x1b[Hcount 0\x1b[2;3HOption A\x1b[3;3H"
      "\x1b[38;5;7;7mOption B\x1b[0;38;5;7m!\x1b[1;7H1\b2");
  EXPECT_EQ(view.text(), "count 2\n  Option A\n  Option B!");
  EXPECT_TRUE(view.screen());
  EXPECT_EQ(view.cursor_column(), 8);
  EXPECT_THAT(view.highlighted(), ElementsAre("Option B"));
  EXPECT_EQ(Drawn("$ menu\r\n\x1b[?1049h\x1b[Hgone\x1b[?1049l$ ").text(),
            "$ menu\n$ ");
}

TEST(ScreenTest, LinesOutlastTheScreenAndAreJoinedWhereTheyWrapped) {
  const std::string long_line = Repeated("wide 世界 ", 6) + "e\u0301";
  const v1::TerminalView view =
      Drawn(long_line + "\r\n" + Repeated("x", 20) + "\r\n1\r\n2\r\n9%\r100%");
  EXPECT_EQ(view.text(), long_line + "\n" + Repeated("x", 20) + "\n1\n2\n100%");
  EXPECT_FALSE(view.screen());
  EXPECT_EQ(Drawn("\x1b(0lq\x1b[2bk\x1b(B abc\b\b\x1b[P\x1b[2@").text(),
            "┌───┐ a  c");
}

TEST(ScreenTest, AViewBeginsAtWhatIsNew) {
  Screen screen(SizeOf(20, 4));
  const std::string old = "old\r\n> ";
  screen.Write(old);
  EXPECT_EQ(screen.View(old.size(), false, {}).text(), "");
  screen.Write("new\r\n");
  EXPECT_EQ(screen.View(old.size(), false, {}).text(), "> new\n");
  screen.Write("one\x1b[A\r*");
  EXPECT_EQ(screen.View(old.size(), false, {}).text(), "old\n* new\none");
  screen.Write(Repeated("more\r\n", 100'000));
  const v1::TerminalView view = screen.View(0, false, {});
  EXPECT_TRUE(view.cut());
  EXPECT_LT(view.text().size(), kScrollbackBytes);
}

TEST(ScreenTest, ASecretIsMaskedHoweverItIsDrawn) {
  const Redactor redactor(TextProto("variable: 'KEY'"),
                          {{"KEY", "CANARY-ON-SCREEN"}});
  for (const char* bytes : {"\x1b[8GON-SCREEN\r\x1b[7mCANARY-",
                            "\x1b[?1049h\x1b[1;14HCANARY-\x1b[2;1HON-SCREEN"}) {
    EXPECT_THAT(Drawn(bytes).text(), testing::HasSubstr("CANARY"));
    EXPECT_THAT(Drawn(bytes, redactor).DebugString(),
                testing::AllOf(testing::HasSubstr("[redacted]"),
                               testing::Not(testing::HasSubstr("CANARY"))));
  }
}

// Each of these crashes or stalls libvterm by itself.
TEST(ScreenTest, TakesWhatTheEmulatorCannot) {
  for (const std::string& bytes : std::vector<std::string>{
           "\x1b[5b", "\x1b[" + Repeated(";", 70) + "H",
           "\x1b[" + Repeated(";", 9000) + "m", "\u0085\u0085\u0085\x1b[@",
           "a" + Repeated("\u0301", 200'000), Repeated("x", 3 << 20)}) {
    Screen screen(SizeOf(65535, 65535));
    screen.Write(bytes + "\x1b[200;200H\0337\x1b[100;250r\x1b[?6h");
    screen.Resize(SizeOf(10, 2));
    screen.Write("\0338x\n\n\x1b[S\033cfine");
    EXPECT_THAT(screen.View(0, true, {}).text(), testing::EndsWith("fine"));
  }
}

TEST(ScreenTest, KeysFollowTheProgramsModes) {
  Screen screen(SizeOf(20, 4));
  EXPECT_EQ(screen.KeyBytes("Down").value(), "\x1b[B");
  screen.Write("\x1b[?1hab\x1b[6n");
  EXPECT_EQ(screen.KeyBytes("down").value(), "\x1bOB");
  EXPECT_EQ(screen.KeyBytes("ctrl+C").value(), "\x03");
  EXPECT_EQ(screen.KeyBytes("Shift-Tab").value(), "\x1b[Z");
  EXPECT_EQ(screen.KeyBytes("Alt--").value(), "\x1b-");
  EXPECT_THAT(screen.KeyBytes("F13"), FailsWith("there is no key \"F13\""));
  EXPECT_EQ(screen.TakeAnswers(), "\x1b[1;3R");
}

}  // namespace
}  // namespace bailiff::jobs
