#ifndef BAILIFF_POLICY_RULES_PATTERN_H_
#define BAILIFF_POLICY_RULES_PATTERN_H_

#include <memory>
#include <string>

#include "absl/base/call_once.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace re2 {
class RE2;
}

namespace bailiff::matching {

// The size of the compiled pattern, or what is wrong with it.
absl::StatusOr<int> MeasureRegex(const std::string& pattern);

// A regular expression that is compiled when a command first needs it, so that
// a policy pays only for the rules that are used.
class LazyRegex {
 public:
  LazyRegex();
  ~LazyRegex();

  // Whether all of `text` matches. Every call must pass the same `pattern` and
  // `loose`. A loose match cannot be dodged by a line break or an invalid byte.
  bool Matches(const std::string& pattern, bool loose,
               absl::string_view text) const;

 private:
  mutable absl::once_flag once_;
  mutable std::unique_ptr<const re2::RE2> compiled_;
};

}  // namespace bailiff::matching

#endif  // BAILIFF_POLICY_RULES_PATTERN_H_
