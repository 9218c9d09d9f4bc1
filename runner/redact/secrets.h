#ifndef BAILIFF_RUNNER_REDACT_SECRETS_H_
#define BAILIFF_RUNNER_REDACT_SECRETS_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "runner/redact/redactor.h"

namespace bailiff {

struct Redactor::Secrets {
  // For each byte, what it may be a part of. Most bytes need no other look.
  enum Hint : uint8_t {
    kStartsValue = 1,
    kEndsPrefix = 2,
    kNearlyEndsPrefix = 4,
  };

  uint8_t HintFor(char byte) const { return hints[static_cast<uint8_t>(byte)]; }

  // Sorted and distinct. A long value is here as pieces that overlap.
  std::vector<std::string> values;
  std::array<uint8_t, 256> hints{};
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_REDACT_SECRETS_H_
