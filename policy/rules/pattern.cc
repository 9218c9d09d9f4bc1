#include "policy/rules/pattern.h"

#include "base/utf8.h"
#include "re2/re2.h"

namespace bailiff::matching {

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
