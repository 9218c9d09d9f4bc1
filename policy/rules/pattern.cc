#include "policy/rules/pattern.h"

#include <algorithm>

#include "base/utf8.h"
#include "re2/re2.h"

namespace bailiff::matching {

bool IsGlob(absl::string_view pattern) {
  return std::ranges::any_of(pattern,
                             [](char c) { return c == '*' || c == '?'; });
}

bool GlobMatches(absl::string_view pattern, absl::string_view name) {
  size_t in_pattern = 0;
  size_t in_name = 0;
  // Only the latest star ever needs to take more.
  size_t after_star = 0;
  size_t star_end = 0;
  while (in_name < name.size()) {
    const bool more = in_pattern < pattern.size();
    if (more && pattern[in_pattern] == '*') {
      after_star = ++in_pattern;
      if (after_star == pattern.size()) return true;
      star_end = in_name;
    } else if (more && (pattern[in_pattern] == '?' ||
                        pattern[in_pattern] == name[in_name])) {
      ++in_pattern;
      ++in_name;
    } else if (after_star != 0) {
      in_pattern = after_star;
      in_name = ++star_end;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', in_pattern) == absl::string_view::npos;
}

absl::StatusOr<int> MeasureRegex(const std::string& pattern) {
  const RE2 compiled(pattern, RE2::Quiet);
  if (!compiled.ok()) return absl::InvalidArgumentError(compiled.error());
  return compiled.ProgramSize();
}

LazyRegex::LazyRegex() = default;
LazyRegex::~LazyRegex() = default;

bool LazyRegex::Matches(const std::string& pattern, bool loose,
                        absl::string_view text) const {
  absl::call_once(once_, [&] {
    RE2::Options options(RE2::Quiet);
    options.set_dot_nl(loose);
    options.set_never_capture(true);
    compiled_ = std::make_unique<RE2>(pattern, options);
  });
  if (!compiled_->ok()) return loose;
  if (loose && !IsValidUtf8(text)) {
    return RE2::FullMatch(ToValidUtf8(text), *compiled_);
  }
  return RE2::FullMatch({text.data(), text.size()}, *compiled_);
}

}  // namespace bailiff::matching
