#include <algorithm>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "runner/redact/redactor.h"
#include "runner/redact/secrets.h"
#include "runner/redact/shapes.h"

namespace bailiff {
namespace {

// Text gets cut short, so this much of a value's start is masked too, and of a
// token's before an ellipsis.
constexpr size_t kTellingStartBytes = 12;
constexpr absl::string_view kEllipses[] = {"...", "…"};

// `values` are sorted, agree before `index`, and all have a byte there.
std::span<const std::string> GoingOnWith(std::span<const std::string> values,
                                         size_t index, char byte) {
  if (values.front()[index] == values.back()[index]) {
    return values.first(values.front()[index] == byte ? values.size() : 0);
  }
  const auto found = std::ranges::equal_range(
      values, static_cast<uint8_t>(byte), {}, [&](const std::string& value) {
        return static_cast<uint8_t>(value[index]);
      });
  return {found.begin(), found.end()};
}

}  // namespace

StreamRedactor::StreamRedactor(const Redactor& redactor)
    : secrets_(redactor.secrets_) {}

absl::string_view StreamRedactor::Add(absl::string_view bytes) {
  colours_.Split(bytes, false, window_);
  return Scan(false);
}

absl::string_view StreamRedactor::Finish() {
  colours_.Split("", true, window_);
  return Scan(true);
}

void StreamRedactor::MaskThrough(size_t end) {
  masked_until_ = std::max(masked_until_, end);
}

bool StreamRedactor::MatchValues(size_t at, bool last) {
  const absl::string_view rest = absl::string_view(window_).substr(at);
  // Those that begin with the `same` bytes that have been matched.
  std::span<const std::string> values = secrets_->values;
  for (size_t same = 0; !values.empty();) {
    if (same == rest.size()) return last;
    values = GoingOnWith(values, same, rest[same]);
    if (values.empty()) break;
    const bool whole = values.front().size() == ++same;
    if (whole || same >= kTellingStartBytes) MaskThrough(at + same);
    if (whole) values = values.subspan(1);
  }
  return true;
}

bool StreamRedactor::MatchShapes(size_t at, bool last) {
  const absl::string_view window = window_;
  const size_t context = std::min(at, kShapeContextBytes);
  const absl::string_view before = window.substr(at - context, context);
  const absl::string_view rest = window.substr(at);
  for (const TokenShape& shape : TokenShapes()) {
    if (shape.prefix.back() != before.back() ||
        !shape.Follows(before, colours_.StoodAt(window_offset_ + at -
                                                shape.prefix.size()))) {
      continue;
    }
    const absl::string_view start = rest.substr(0, shape.shortest);
    const size_t size =
        std::ranges::find_if_not(start, shape.allows) - start.begin();
    if (size == shape.shortest) {
      MaskThrough(at + size);
      if (open_token_ == nullptr) open_token_ = &shape;
      continue;
    }
    for (const absl::string_view ellipsis : kEllipses) {
      const absl::string_view next = rest.substr(size, ellipsis.size());
      if (next == ellipsis && size >= kTellingStartBytes)
        MaskThrough(at + size);
      if (next != ellipsis && absl::StartsWith(ellipsis, next) && !last) {
        return false;
      }
    }
  }
  if (EndsWithKeyHeader(before) && CanStartKey(rest[0])) {
    key_bytes_left_ = kLongestKeyBytes;
  }
  return true;
}

absl::string_view StreamRedactor::Scan(bool last) {
  using Secrets = Redactor::Secrets;
  const Secrets& secrets = *secrets_;
  const absl::string_view window = window_;
  output_.clear();
  size_t at = next_;
  // Where the text begins that is clean, and not yet in the output.
  size_t clean = at;
  const auto pass_on = [&](absl::string_view insert) {
    absl::StrAppend(&output_, window.substr(clean, at - clean), insert);
    clean = at;
  };
  for (; at < window.size(); ++at) {
    if ((secrets.HintFor(window[at]) & Secrets::kStartsValue) != 0 &&
        !MatchValues(at, last)) {
      break;
    }
    if (open_token_ != nullptr && !open_token_->allows(window[at])) {
      open_token_ = nullptr;
    }
    if (at >= 2 &&
        (secrets.HintFor(window[at - 1]) & Secrets::kEndsPrefix) != 0 &&
        (secrets.HintFor(window[at - 2]) & Secrets::kNearlyEndsPrefix) != 0 &&
        !MatchShapes(at, last)) {
      break;
    }
    if (key_bytes_left_ > 0) {
      const absl::string_view next = window.substr(at, kKeyFooter.size());
      if (next != kKeyFooter && !last && absl::StartsWith(kKeyFooter, next)) {
        break;
      }
      key_bytes_left_ = next == kKeyFooter ? 0 : key_bytes_left_ - 1;
    }
    const bool masked =
        at < masked_until_ || open_token_ != nullptr || key_bytes_left_ > 0;
    if (colours_.StandAt(window_offset_ + at)) {
      const std::string colours = colours_.Take();
      if (!masked || !in_mask_) pass_on(colours);
    }
    if (masked && !in_mask_) {
      pass_on(kRedactionMark);
      found_secret_ = true;
    }
    if (masked) clean = at + 1;
    in_mask_ = masked;
  }
  // After a mask, only the next byte tells whether colours lie inside it.
  const bool coloured =
      colours_.StandAt(window_offset_ + at) && (last || !in_mask_);
  pass_on(coloured ? colours_.Take() : "");
  const size_t dropped = at - std::min(at, kShapeContextBytes);
  window_.erase(0, dropped);
  window_offset_ += dropped;
  next_ = at - dropped;
  masked_until_ -= std::min(masked_until_, dropped);
  return output_;
}

}  // namespace bailiff
