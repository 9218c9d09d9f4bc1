#include "cli/console/units.h"

#include <algorithm>
#include <optional>

#include "absl/numeric/int128.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"

namespace bailiff::cli {
namespace {

constexpr uint64_t kSecond = 1000;
constexpr uint64_t kMinute = 60 * kSecond;
constexpr uint64_t kHour = 60 * kMinute;

// Far above any real limit, and far below where later sums could overflow.
constexpr uint64_t kLargestQuantity = uint64_t{1} << 53;

struct Unit {
  absl::string_view name;
  uint64_t size;
};

constexpr Unit kTimeUnits[] = {
    {"ms", 1},        {"s", kSecond}, {"sec", kSecond},  {"m", kMinute},
    {"min", kMinute}, {"h", kHour},   {"d", 24 * kHour},
};

absl::string_view TakeWhile(absl::string_view& text,
                            bool (*wanted)(unsigned char)) {
  const absl::string_view taken =
      text.substr(0, std::ranges::find_if_not(text, wanted) - text.begin());
  text.remove_prefix(taken.size());
  return taken;
}

// A decimal number, held exactly, and the letters after it.
struct Term {
  absl::uint128 Times(uint64_t unit) const {
    return (absl::uint128(digits) * unit + divisor - 1) / divisor;
  }

  uint64_t digits = 0;
  uint64_t divisor = 1;
  std::string unit;
};

std::optional<Term> TakeTerm(absl::string_view& text) {
  constexpr size_t kMostDecimals = 12;
  Term term;
  const absl::string_view whole = TakeWhile(text, absl::ascii_isdigit);
  const absl::string_view decimals = absl::ConsumePrefix(&text, ".")
                                         ? TakeWhile(text, absl::ascii_isdigit)
                                         : "";
  if (decimals.size() > kMostDecimals ||
      !absl::SimpleAtoi(absl::StrCat(whole, decimals), &term.digits)) {
    return std::nullopt;
  }
  for (size_t i = 0; i < decimals.size(); ++i) term.divisor *= 10;
  text = absl::StripLeadingAsciiWhitespace(text);
  term.unit = absl::AsciiStrToLower(TakeWhile(text, absl::ascii_isalpha));
  text = absl::StripLeadingAsciiWhitespace(text);
  return term;
}

std::optional<absl::uint128> ReadDuration(absl::string_view text) {
  absl::uint128 total = 0;
  bool first = true;
  do {
    const std::optional<Term> term = TakeTerm(text);
    if (!term) return std::nullopt;
    if (first && text.empty() && term->unit.empty())
      return term->Times(kSecond);
    const auto* unit = std::ranges::find(kTimeUnits, term->unit, &Unit::name);
    if (unit == std::end(kTimeUnits)) return std::nullopt;
    total += term->Times(unit->size);
    first = false;
  } while (!text.empty());
  return total;
}

std::optional<absl::uint128> ReadSize(absl::string_view text) {
  const std::optional<Term> term = TakeTerm(text);
  if (!term || !text.empty()) return std::nullopt;
  absl::string_view unit = absl::StripSuffix(term->unit, "b");
  if (unit.empty()) return term->Times(1);
  unit = absl::StripSuffix(unit, "i");
  const size_t power = absl::string_view("kmgt").find(unit);
  if (unit.size() != 1 || power == unit.npos) return std::nullopt;
  return term->Times(uint64_t{1024} << (10 * power));
}

absl::StatusOr<uint64_t> Checked(std::optional<absl::uint128> value,
                                 absl::string_view text,
                                 absl::string_view expected) {
  if (value && *value <= kLargestQuantity) return absl::Uint128Low64(*value);
  return absl::InvalidArgumentError(absl::StrCat(
      "'", text, "' is ", value ? "too large for " : "not ", expected));
}

}  // namespace

absl::StatusOr<uint64_t> ParseMilliseconds(absl::string_view text) {
  return Checked(ReadDuration(absl::StripAsciiWhitespace(text)), text,
                 "a duration such as 500ms, 30s or 1h30m");
}

absl::StatusOr<uint64_t> ParseBytes(absl::string_view text) {
  return Checked(ReadSize(absl::StripAsciiWhitespace(text)), text,
                 "a size such as 4096, 64K or 2GiB");
}

absl::StatusOr<uint64_t> ParseCount(absl::string_view text) {
  std::optional<absl::uint128> value;
  if (uint64_t count = 0; absl::SimpleAtoi(text, &count)) value = count;
  return Checked(value, text, "a count such as 100");
}

absl::StatusOr<uint64_t> ParseShortNumber(absl::string_view text) {
  uint64_t number = 0;
  if (absl::SimpleAtoi(text, &number) && number >= 1 && number <= UINT16_MAX)
    return number;
  return Checked(std::nullopt, text, "a number from 1 to 65535");
}

std::string FormatBytes(uint64_t bytes) {
  if (bytes < 1024) return absl::StrCat(bytes, " B");
  double size = static_cast<double>(bytes) / 1024;
  const char* unit = "KMGTPE";
  while (size >= 1024) {
    size /= 1024;
    ++unit;
  }
  return absl::StrFormat("%.1f %ciB", size, *unit);
}

std::string FormatMilliseconds(uint64_t milliseconds) {
  if (milliseconds < kSecond) return absl::StrCat(milliseconds, "ms");
  if (milliseconds < kMinute) {
    return absl::StrFormat("%d.%ds", milliseconds / kSecond,
                           milliseconds % kSecond / 100);
  }
  if (milliseconds < kHour) {
    return absl::StrFormat("%dm%02ds", milliseconds / kMinute,
                           milliseconds % kMinute / kSecond);
  }
  return absl::StrFormat("%dh%02dm", milliseconds / kHour,
                         milliseconds % kHour / kMinute);
}

std::string Counted(uint64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace bailiff::cli
