#ifndef BAILIFF_SANDBOX_MASK_COUNT_H_
#define BAILIFF_SANDBOX_MASK_COUNT_H_

#include <cstddef>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace bailiff {

// For a sandbox without a broker, where each is a mount, as is each parent.
inline absl::Status CheckMaskCount(size_t count) {
  constexpr size_t kMostMasks = 10'000;
  if (count <= kMostMasks) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "more than ", kMostMasks,
      " files are hidden or protected; remove some, or name their folders in "
      "the policy"));
}

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_MASK_COUNT_H_
