#include "runner/redact/colours.h"

#include <algorithm>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace bailiff {
namespace {

// More between two letters count as text, which bounds what a match holds back.
constexpr size_t kLongestRunBytes = 256;
// Enough for a token's prefix with a colour before each letter.
constexpr size_t kRemembered = 16;
// A part of terminfo's reset.
constexpr absl::string_view kUsualLetters = "\x1b(B";

// Of the sequence that starts the text: 0 for none, and nothing if more text
// must decide.
std::optional<size_t> ColourLength(absl::string_view text) {
  if (absl::StartsWith(text, kUsualLetters)) return kUsualLetters.size();
  if (absl::StartsWith(kUsualLetters, text)) return std::nullopt;
  if (!absl::StartsWith(text, "\x1b[")) return 0;
  const size_t end = text.find_first_not_of("0123456789;:", 2);
  if (end == absl::string_view::npos) return std::nullopt;
  return text[end] == 'm' || text[end] == 'K' ? end + 1 : 0;
}

}  // namespace

void Colours::Split(absl::string_view bytes, bool last, std::string& plain) {
  std::string joined;
  if (!unfinished_.empty()) {
    bytes = joined = absl::StrCat(std::exchange(unfinished_, ""), bytes);
  }
  while (!bytes.empty()) {
    const size_t room = kLongestRunBytes - run_bytes_;
    const std::optional<size_t> length = ColourLength(bytes.substr(0, room));
    if (!length && !last && bytes.size() < room) {
      unfinished_ = std::string(bytes);
      return;
    }
    absl::string_view piece = bytes.substr(0, length.value_or(0));
    if (piece.empty()) {
      piece = bytes.substr(0, bytes.find('\x1b', 1));
      absl::StrAppend(&plain, piece);
      plain_bytes_ += piece.size();
      run_bytes_ = 0;
    } else {
      if (kept_.empty() || kept_.back().first != plain_bytes_) {
        kept_.emplace_back(plain_bytes_, "");
      }
      absl::StrAppend(&kept_.back().second, piece);
      run_bytes_ += piece.size();
    }
    bytes.remove_prefix(piece.size());
  }
}

std::string Colours::Take() {
  std::string text = std::move(kept_.front().second);
  if (taken_at_.size() == kRemembered) taken_at_.pop_front();
  taken_at_.push_back(kept_.front().first);
  kept_.pop_front();
  return text;
}

bool Colours::StoodAt(uint64_t offset) const {
  return std::ranges::binary_search(taken_at_, offset);
}

std::string WithoutColours(absl::string_view text) {
  std::string plain;
  Colours().Split(text, true, plain);
  return plain;
}

}  // namespace bailiff
