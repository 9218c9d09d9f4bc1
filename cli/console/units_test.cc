#include "cli/console/units.h"

#include "tests/support/matchers.h"

namespace bailiff::cli {
namespace {

TEST(Units, ReadsDurations) {
  const std::pair<const char*, uint64_t> cases[] = {
      {"30", 30'000},     {"0", 0},       {"250ms", 250},
      {"1.5s", 1500},     {".1S", 100},   {"1h30m", 5'400'000},
      {"2 min", 120'000}, {"0.0001s", 1}, {"1d", 86'400'000},
      {"1m 5s", 65'000},
  };
  for (const auto& [text, value] : cases) {
    EXPECT_THAT(ParseMilliseconds(text), IsOkAndHolds(value)) << text;
  }
  for (const char* text :
       {"", "s", "-1s", "1h30", "1,5s", "1e3", "inf", "5x", "1..2s"}) {
    EXPECT_THAT(ParseMilliseconds(text), FailsWith("is not a duration"))
        << text;
  }
  EXPECT_THAT(ParseMilliseconds("18446744073709551615d"),
              FailsWith("too large"));
}

TEST(Units, ReadsSizes) {
  const std::pair<const char*, uint64_t> cases[] = {
      {"4096", 4096},    {"1B", 1},           {"64k", 65'536},
      {"2 MB", 2 << 20}, {"1.5GiB", 3 << 29}, {"1Mi", 1 << 20},
  };
  for (const auto& [text, value] : cases) {
    EXPECT_THAT(ParseBytes(text), IsOkAndHolds(value)) << text;
  }
  for (const char* text : {"", "K", "-1", "1iB", "1km", "1K1", "1,024"}) {
    EXPECT_THAT(ParseBytes(text), FailsWith("is not a size")) << text;
  }
  EXPECT_THAT(ParseBytes("99999999999T"), FailsWith("too large"));
}

TEST(Units, FormatsDurations) {
  EXPECT_EQ(FormatMilliseconds(999), "999ms");
  EXPECT_EQ(FormatMilliseconds(59'999), "59.9s");
  EXPECT_EQ(FormatMilliseconds(61'000), "1m01s");
  EXPECT_EQ(FormatMilliseconds(90'420'000), "25h07m");
}

}  // namespace
}  // namespace bailiff::cli
