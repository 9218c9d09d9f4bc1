#ifndef BAILIFF_AUTHORING_JUNIT_H_
#define BAILIFF_AUTHORING_JUNIT_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff {

struct JUnitCase {
  enum class Outcome : uint8_t { kPassed, kFailed, kSkipped };

  // JUnit's "classname", by which reports group cases.
  std::string group;
  std::string name;
  Outcome outcome = Outcome::kPassed;
  // Why it failed or was skipped. It may have several lines.
  std::string message;
};

// A whole XML document with one suite. Any bytes in the texts stay text.
std::string JUnitXml(absl::string_view suite, std::span<const JUnitCase> cases);

}  // namespace bailiff

#endif  // BAILIFF_AUTHORING_JUNIT_H_
