#include <algorithm>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "runner/redact/colours.h"
#include "runner/redact/redactor.h"
#include "runner/redact/secrets.h"
#include "runner/redact/shapes.h"

namespace bailiff {
namespace {

constexpr char kRedactionMark[] = "[redacted]";

// Text gets cut short, so this much of a value's start is masked too, and of a
// token's before an ellipsis.
constexpr size_t kTellingStartBytes = 12;
constexpr absl::string_view kEllipses[] = {"...", "…"};
// A value's piece or a token's start, with the colours in it.
constexpr size_t kLongestMatchBytes = 512;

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

struct TokenStart {
  // Without and with the colours in it.
  size_t size = 0;
  size_t read = 0;
};

TokenStart ReadTokenStart(const TokenShape& shape, absl::string_view text) {
  TokenStart start;
  while (start.size < shape.shortest) {
    if (start.size > 0) start.read += ColoursLength(text.substr(start.read));
    if (start.read == text.size() || !shape.allows(text[start.read])) break;
    ++start.size;
    ++start.read;
  }
  return start;
}

}  // namespace

StreamRedactor::StreamRedactor(const Redactor& redactor)
    : secrets_(redactor.secrets_) {}

absl::string_view StreamRedactor::Add(absl::string_view bytes) {
  absl::StrAppend(&window_, bytes);
  return Scan(false);
}

absl::string_view StreamRedactor::Finish() { return Scan(true); }

void StreamRedactor::MaskThrough(size_t end) {
  masked_until_ = std::max(masked_until_, end);
}

bool StreamRedactor::MatchValues(size_t at, bool last) {
  const absl::string_view rest =
      absl::string_view(window_).substr(at, kLongestMatchBytes);
  const bool complete = last || rest.size() == kLongestMatchBytes;
  // Those that begin with the `same` bytes that have been matched.
  std::span<const std::string> values = secrets_->values;
  size_t same = 0;
  for (size_t read = 0; !values.empty();) {
    if (read == rest.size()) return complete;
    if (const auto next = GoingOnWith(values, same, rest[read]);
        !next.empty()) {
      ++read;
      const bool whole = next.front().size() == ++same;
      if (whole || same >= kTellingStartBytes) MaskThrough(at + read);
      values = next.subspan(whole ? 1 : 0);
      continue;
    }
    const size_t colour = same == 0 ? 0 : ColoursLength(rest.substr(read));
    if (colour == 0) break;
    read += colour;
  }
  return true;
}

bool StreamRedactor::MatchShapes(size_t at, bool last) {
  const absl::string_view window = window_;
  const size_t context = std::min(at, kShapeContextBytes);
  // A colour can stand before a prefix as a separator, or inside it.
  const absl::string_view coloured = window.substr(at - context, context);
  const std::string before = WithoutColours(coloured);
  const absl::string_view rest = window.substr(at, kLongestMatchBytes);
  const bool complete = last || rest.size() == kLongestMatchBytes;
  for (const TokenShape& shape : TokenShapes()) {
    if (!shape.Follows(before) && !shape.Follows(coloured)) continue;
    const auto [size, read] = ReadTokenStart(shape, rest);
    if (size == shape.shortest) {
      MaskThrough(at + read);
      if (open_token_ == nullptr) open_token_ = &shape;
      continue;
    }
    for (const absl::string_view ellipsis : kEllipses) {
      const absl::string_view next = rest.substr(read, ellipsis.size());
      if (next == ellipsis && size >= kTellingStartBytes)
        MaskThrough(at + read);
      if (next != ellipsis && absl::StartsWith(ellipsis, next) && !complete) {
        return false;
      }
    }
  }
  if (EndsWithKeyHeader(before) && CanStartKey(rest[0])) {
    key_bytes_left_ = kLongestKeyBytes;
  }
  return true;
}

bool StreamRedactor::FollowToken(size_t at, bool last) {
  if (at < token_goes_on_at_ || open_token_->allows(window_[at])) return true;
  const absl::string_view rest =
      absl::string_view(window_).substr(at, kLongestMatchBytes);
  const size_t colours = ColoursLength(rest);
  if (colours == rest.size() && !last && colours < kLongestMatchBytes) {
    return false;
  }
  if (colours < rest.size() && open_token_->allows(rest[colours])) {
    token_goes_on_at_ = at + colours;
  } else {
    open_token_ = nullptr;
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
  for (; at < window.size(); ++at) {
    if ((secrets.HintFor(window[at]) & Secrets::kStartsValue) != 0 &&
        !MatchValues(at, last)) {
      break;
    }
    if (open_token_ != nullptr && !FollowToken(at, last)) break;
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
    if (masked && !in_mask_) {
      absl::StrAppend(&output_, window.substr(clean, at - clean),
                      kRedactionMark);
      found_secret_ = true;
    }
    if (masked) clean = at + 1;
    in_mask_ = masked;
  }
  absl::StrAppend(&output_, window.substr(clean, at - clean));
  const size_t dropped = at - std::min(at, kShapeContextBytes);
  window_.erase(0, dropped);
  next_ = at - dropped;
  masked_until_ -= std::min(masked_until_, dropped);
  token_goes_on_at_ -= std::min(token_goes_on_at_, dropped);
  return output_;
}

}  // namespace bailiff
