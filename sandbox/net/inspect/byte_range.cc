#include "sandbox/net/inspect/byte_range.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace bailiff::net {
namespace {

// With 18 digits, no sum overflows.
constinit const LazyRE2 kRange = {R"((?i)bytes=(\d{0,18})-(\d{0,18}))"};
constinit const LazyRE2 kContentRange = {
    R"((?i)bytes (\d{1,18})-(\d{1,18})/(\d{1,18}|\*))"};

std::optional<uint64_t> NumberIn(const std::string& digits) {
  uint64_t number = 0;
  if (!absl::SimpleAtoi(digits, &number)) return std::nullopt;
  return number;
}

}  // namespace

std::optional<ByteRange> ByteRange::Parse(absl::string_view value,
                                          uint64_t margin) {
  std::string first;
  std::string last;
  if (!RE2::FullMatch(std::string(value), *kRange, &first, &last)) {
    return std::nullopt;
  }
  ByteRange range;
  range.first_ = NumberIn(first);
  range.last_ = NumberIn(last);
  range.margin_ = margin;
  if (range.last_ ? range.first_ > range.last_ : !range.first_) {
    return std::nullopt;
  }
  return range;
}

std::string ByteRange::Widened() const {
  std::string value = "bytes=";
  if (first_) absl::StrAppend(&value, *first_ - std::min(*first_, margin_));
  value += '-';
  if (last_) absl::StrAppend(&value, *last_ + margin_);
  return value;
}

absl::StatusOr<ByteRange::Cut> ByteRange::CutFrom(
    absl::string_view content_range) const {
  const absl::Status other =
      absl::UnavailableError("it sent another range than it was asked for");
  uint64_t start = 0;
  uint64_t last_sent = 0;
  std::string total;
  if (!RE2::FullMatch(std::string(content_range), *kContentRange, &start,
                      &last_sent, &total)) {
    return other;
  }
  const uint64_t sent_end = last_sent + 1;
  const bool to_the_end = NumberIn(total) == sent_end;
  if (!first_ && !to_the_end) return other;
  const uint64_t first =
      first_.value_or(sent_end - std::min(sent_end, last_.value_or(0)));
  if (to_the_end && first >= sent_end) {
    return Cut{.content_range = "bytes */" + total};
  }
  uint64_t end = sent_end - (to_the_end ? 0 : std::min(sent_end, margin_));
  if (first_ && last_) end = std::min(end, *last_ + 1);
  if (first >= end || start > first - std::min(first, margin_)) return other;
  return Cut{first - start, end - first,
             absl::StrCat("bytes ", first, "-", end - 1, "/", total)};
}

}  // namespace bailiff::net
