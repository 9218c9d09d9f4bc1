#include "services/files/text/text_edit.h"

#include "tests/support/matchers.h"

namespace bailiff::file_ops {
namespace {

TEST(TextEdit, KeepsTheMarkAndTheLineEnds) {
  const struct {
    const char *file, *old_text, *new_text, *edited;
  } cases[] = {
      {"a\r\nb\r\nc", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc"},
      {"a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
      {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
      {"a\nb\r\nc\n", "b", "1\n2", "a\n1\r\n2\r\nc\n"},
      {"a\r\nb\r\n", "\nb", "", "a\r\n"},
      {"a\rb", "b", "c\n", "a\rc\n"},
      {"\uFEFFa", "a", "b", "\uFEFFb"},
      {"\uFEFFa", "\uFEFFa", "b", "\uFEFFb"},
      {"\uFEFFa", "\uFEFFa", "\uFEFFb", "\uFEFFb"},
      {"aabaabaaab", "aaab", "-", "aabaab-"},
  };
  for (const auto& [file, old_text, new_text, edited] : cases) {
    EXPECT_THAT(ReplaceText(file, old_text, new_text, 1), IsOkAndHolds(edited));
  }
  EXPECT_THAT(ReplaceText("a", "", "b", 1), FailsWith("needs old_text"));
}

TEST(TextEdit, ChangesNothingUnlessItIsClearWhatIsMeant) {
  EXPECT_THAT(ReplaceText("a a", "a", "b", 2), IsOkAndHolds("b b"));
  EXPECT_THAT(ReplaceText("a a", "a", "b", 1), FailsWith("occurs 2 times"));
  EXPECT_THAT(ReplaceText("aaa", "aa", "b", 1), FailsWith("occurs 2 times"));
  EXPECT_THAT(ReplaceText("a\xff", "a", "b", 1), FailsWith("not valid UTF-8"));
}

}  // namespace
}  // namespace bailiff::file_ops
