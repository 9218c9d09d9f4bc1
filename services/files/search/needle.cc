#include "services/files/search/needle.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace bailiff::file_ops {
namespace {

// The compiler turns these into SSE2 or NEON.
using Bytes = int8_t __attribute__((vector_size(16)));
using Halves = uint64_t __attribute__((vector_size(16)));

Bytes LoadBytes(const char* from) {
  Bytes bytes;
  std::memcpy(&bytes, from, sizeof bytes);
  return bytes;
}

Bytes Repeated(int byte) { return Bytes{} + static_cast<int8_t>(byte); }

// Higher for a byte that is less common in source code and prose.
size_t Rarity(char byte) {
  constexpr absl::string_view kCommonFirst =
      " etaoinsrlcdu_pmf,.()hg=/\t\"b;-yv*:0xwk1'";
  return std::min(kCommonFirst.find(byte), kCommonFirst.size());
}

}  // namespace

Needle::Needle(absl::string_view text, bool any_case)
    : text_(text.substr(0, kLongest)), any_case_(any_case) {
  if (any_case) absl::AsciiStrToLower(&text_);
  for (size_t i = 1; i < text_.size(); ++i) {
    if (Rarity(text_[i]) > Rarity(text_[rare_[0]])) {
      rare_[1] = std::exchange(rare_[0], i);
    } else if (rare_[1] == rare_[0] ||
               Rarity(text_[i]) >= Rarity(text_[rare_[1]])) {
      rare_[1] = i;
    }
  }
}

bool Needle::IsAt(absl::string_view haystack, size_t at) const {
  const absl::string_view there = haystack.substr(at, text_.size());
  return any_case_ ? absl::EqualsIgnoreCase(there, text_) : there == text_;
}

size_t Needle::Find(absl::string_view haystack, size_t from) const {
  static_assert(std::endian::native == std::endian::little);
  // Setting this bit makes a letter lower case, and only adds candidates.
  const Bytes fold = Repeated(any_case_ ? 0x20 : 0);
  const Bytes first = Repeated(text_[rare_[0]]) | fold;
  const Bytes second = Repeated(text_[rare_[1]]) | fold;
  const char* const firsts = haystack.data() + rare_[0];
  const char* const seconds = haystack.data() + rare_[1];
  const auto candidates = [&](size_t at) {
    return std::bit_cast<Halves>(((LoadBytes(firsts + at) | fold) == first) &
                                 ((LoadBytes(seconds + at) | fold) == second));
  };
  for (; from + 32 + text_.size() <= haystack.size(); from += 32) {
    const Halves low = candidates(from);
    const Halves high = candidates(from + 16);
    if (const Halves any = low | high; (any[0] | any[1]) == 0) continue;
    size_t base = from;
    for (uint64_t eight : {low[0], low[1], high[0], high[1]}) {
      for (eight &= 0x0101010101010101; eight != 0; eight &= eight - 1) {
        const size_t at = base + std::countr_zero(eight) / 8;
        if (IsAt(haystack, at)) return at;
      }
      base += 8;
    }
  }
  for (; from + text_.size() <= haystack.size(); ++from) {
    if ((firsts[from] | fold[0]) == first[0] && IsAt(haystack, from)) {
      return from;
    }
  }
  return absl::string_view::npos;
}

size_t CountLineFeeds(absl::string_view text) {
  size_t count = 0;
  while (text.size() >= sizeof(Bytes)) {
    // No lane can overflow in this many steps.
    const size_t steps = std::min<size_t>(text.size() / sizeof(Bytes), 127);
    Bytes lanes{};
    for (size_t i = 0; i < steps; ++i) {
      lanes -= LoadBytes(text.data() + i * sizeof(Bytes)) == Repeated('\n');
    }
    for (size_t i = 0; i < sizeof(Bytes); ++i) count += lanes[i];
    text.remove_prefix(steps * sizeof(Bytes));
  }
  return count + std::ranges::count(text, '\n');
}

}  // namespace bailiff::file_ops
