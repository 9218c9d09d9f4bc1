#include "runner/engine/output_capture.h"

#include "tests/support/matchers.h"

namespace bailiff {
namespace {

TEST(OutputCapture, KeepsTheHeadAndTailAndGivesEachStreamItsShare) {
  OutputCapture capture(8, 1000);
  for (char letter = 'a'; letter <= 'z'; ++letter)
    capture.Add(v1::STDOUT, {&letter, 1});
  capture.Add(v1::STDERR, "12");
  v1::RunResult result;
  capture.WriteTo(result);
  EXPECT_EQ(result.standard_output().text(),
            "abc\n[... 20 bytes left out ...]\nxyz");
  EXPECT_TRUE(result.standard_output().truncated());
  EXPECT_EQ(result.standard_error().text(), "12");
  EXPECT_FALSE(result.standard_error().truncated());
}

TEST(OutputCapture, PassesOnNoMoreThanTheLimitOfBothStreams) {
  OutputCapture capture(100, 5);
  EXPECT_EQ(capture.Add(v1::STDOUT, "abc"), "abc");
  EXPECT_FALSE(capture.overflowed());
  EXPECT_EQ(capture.Add(v1::STDERR, "def"), "de");
  EXPECT_TRUE(capture.overflowed());
}

}  // namespace
}  // namespace bailiff
