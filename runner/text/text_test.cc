#include <random>
#include <string>

#include "base/utf8.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runner/text/plain_text.h"
#include "runner/text/progress.h"

namespace bailiff {
namespace {

using testing::ElementsAre;

TEST(PlainText, StripsEveryKindOfSequenceWhereverChunksEnd) {
  const std::pair<std::string, std::string> kCases[] = {
      {"\x1b[1;31mred\x1b[0m", "red"},
      {"\x1b[?2004hx\x1b[2 qy", "xy"},
      {"\x1b]0;title\ax", "x"},
      {"\x1b]8;;http://example.com\x1b\\link\x1b]8;;\x1b\\", "link"},
      {"\x1bPq#0\a;2\n\x1b\\x", "x"},
      {"\x1b_Gi=1\x1b\\\x1b^pm\x1b\\\x1bXsos\x1b\\\x1bktitle\x1b\\x", "x"},
      {"\x1b(Bx\x1b#8y\x1b=\x1bMz", "xyz"},
      {"\u009b31mx\x1b]0;t\u009cy", "xy"},
      {"\u00e2\u0080\u009d is unknown\nnext", "\u00e2 is unknown\nnext"},
      {"x\x1b]0;never closed\nnext", "x\nnext"},
      {"\x1b[1\x18x\x1b]0;\x1ay", "xy"},
      {"\x1b[1\n;2mx", "\nx"},
      {"x\a\b\x7f\ty", "x\ty"},
      {"one\r\ntwo\r\r\n\rthree", "one\ntwo\nthree"},
      {"10%\r\x1b[K20%", "10%\n20%"},
      {"é€😀\xff", "é€😀\ufffd"},
      {"x\xc3", "x\ufffd"},
  };
  for (const auto& [bytes, text] : kCases) {
    for (size_t cut = 0; cut <= bytes.size(); ++cut) {
      const std::string head = bytes.substr(0, cut);
      EXPECT_EQ(
          PlainText("", head, false) + PlainText(head, bytes.substr(cut), true),
          text)
          << EscapeForDisplay(bytes) << " cut at " << cut;
    }
  }
}

TEST(PlainText, AnOpenSequenceDoesNotHideTheRest) {
  EXPECT_EQ(
      PlainText("", "\x1b]" + std::string(kMaxEscapeBytes - 2, 'x') + "seen",
                true),
      "seen");
}

TEST(PlainText, RandomBytesGiveTheSameCleanTextInAnyChunks) {
  const std::string alphabet = "\x1b\x1b[]P\\\a\r\n;1mx\xc2\x9b\xe2\x82\xac";
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes;
    std::string pieces;
    EscapeStripper stripper;
    for (int i = 0; i < 30; ++i) {
      bytes += alphabet[random() % alphabet.size()];
      pieces += stripper.Strip(bytes.substr(i));
    }
    ASSERT_EQ(pieces, EscapeStripper().Strip(bytes)) << EscapeForDisplay(bytes);
    ASSERT_TRUE(IsValidUtf8(pieces));
    ASSERT_EQ(pieces.find_first_of("\x1b\a"), std::string::npos);
    ASSERT_EQ(pieces.find("\u009b"), std::string::npos);
  }
}

TEST(LastLines, CountsAnUnfinishedLineAndKeepsTheLastRewrite) {
  EXPECT_EQ(StartOfLastLines("a\nb\nc\n", 2), 2);
  EXPECT_EQ(StartOfLastLines("a\nb\nc", 1), 4);
  EXPECT_EQ(StartOfLastLines("\n\n", 1), 1);
  EXPECT_EQ(StartOfLastLines("a\n", 9), 0);
  EXPECT_THAT(PlainLines("", "1%\r2%\r\n\nend"), ElementsAre("2%", "", "end"));
  EXPECT_THAT(PlainLines("", ""), ElementsAre());
}

TEST(LatestLine, FollowsRewritesAndKeepsStreamsApart) {
  LatestLine latest;
  latest.Add("one\ntwo\n  \n", false);
  EXPECT_EQ(latest.line(), "two");
  latest.Add("10%\r2", true);
  latest.Add("out", false);
  EXPECT_EQ(latest.line(), "out");
  latest.Add("0%\r", true);
  EXPECT_EQ(latest.line(), "20%");
  latest.Add(std::string(100000, '\n') + "last\n", false);
  EXPECT_EQ(latest.line(), "last");
}

TEST(LatestLine, CutsALongLineBetweenCharacters) {
  LatestLine latest;
  for (int i = 0; i < 1000; ++i) latest.Add("€", false);
  EXPECT_EQ(latest.line().size(), LatestLine::kMaxBytes / 3 * 3);
}

TEST(ProgressPacer, ReportsChangesAtMostFourTimesASecond) {
  const absl::Time start = absl::UnixEpoch();
  ProgressPacer pacer;
  EXPECT_EQ(pacer.due(), absl::InfiniteFuture());
  pacer.Offer("1");
  EXPECT_EQ(pacer.Take(start), "1");
  pacer.Offer("2");
  pacer.Offer("3");
  EXPECT_EQ(pacer.Take(start + absl::Milliseconds(249)), std::nullopt);
  EXPECT_EQ(pacer.due(), start + absl::Milliseconds(250));
  EXPECT_EQ(pacer.Take(pacer.due()), "3");
  pacer.Offer("3");
  EXPECT_EQ(pacer.due(), absl::InfiniteFuture());
}

}  // namespace
}  // namespace bailiff
