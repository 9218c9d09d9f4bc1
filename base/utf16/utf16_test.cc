#include "base/utf16/utf16.h"

#include <string>

#include "gtest/gtest.h"

namespace bailiff {
namespace {

using std::string_literals::operator""s;

TEST(Utf16, GoesByTheMarkAlone) {
  const std::string unmarked = "a\0b\0"s;
  absl::string_view bytes = unmarked;
  EXPECT_EQ(TakeUtf16Mark(bytes), std::nullopt);
  bytes = "\xFE\xFF\x20\xAC";
  ASSERT_EQ(TakeUtf16Mark(bytes), ByteOrder::kBigEndian);
  std::string text;
  EXPECT_TRUE(DecodeUtf16(ByteOrder::kBigEndian, bytes, text));
  EXPECT_EQ(text, "\u20AC");
}

TEST(Utf16, LeavesAnUnfinishedCharacter) {
  const std::string whole = "a\0\x3D\xD8\0\xDE"s;
  for (size_t cut = 2; cut <= whole.size(); ++cut) {
    absl::string_view bytes(whole.data(), cut);
    std::string text;
    EXPECT_TRUE(DecodeUtf16(ByteOrder::kLittleEndian, bytes, text));
    EXPECT_EQ(text, cut == whole.size() ? "a\U0001F600" : "a");
    EXPECT_EQ(bytes.size(), cut == whole.size() ? 0 : cut - 2);
  }
}

TEST(Utf16, ReplacesHalfAPair) {
  const std::string halves = "\0\xDE\x3D\xD8z\0"s;
  absl::string_view bytes = halves;
  std::string text;
  EXPECT_FALSE(DecodeUtf16(ByteOrder::kLittleEndian, bytes, text));
  EXPECT_EQ(text, "\uFFFD\uFFFDz");
}

}  // namespace
}  // namespace bailiff
