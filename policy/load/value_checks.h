#ifndef BAILIFF_POLICY_LOAD_VALUE_CHECKS_H_
#define BAILIFF_POLICY_LOAD_VALUE_CHECKS_H_

// What single values must look like.

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff::loading {

// Each check returns "" for a good value. Otherwise it returns the fault and a
// correction, in words that can follow the value.
using TextCheck = std::string (*)(absl::string_view value);
using NumberCheck = std::string (*)(uint64_t value);

// The check for a field, by its full name. Null for text that may be anything.
// Text that is checked is never empty.
TextCheck TextCheckFor(absl::string_view field);
NumberCheck NumberCheckFor(absl::string_view field);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_VALUE_CHECKS_H_
