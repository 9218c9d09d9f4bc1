#ifndef BAILIFF_POLICY_LOAD_CEILINGS_FIELD_BOUNDS_H_
#define BAILIFF_POLICY_LOAD_CEILINGS_FIELD_BOUNDS_H_

// How a ceiling bounds each field of a policy.

#include <cstdint>

#include "absl/strings/string_view.h"

namespace bailiff::loading {

enum class Bounding : uint8_t {
  // The ceiling's value. A field that the table lacks gets this, so a new one
  // cannot become a way out.
  kCeilings,
  // Bounded by other means.
  kElsewhere,
  // A list of restrictions: those of both hold.
  kBoth,
  // A list of grants: those stay that the ceiling's cover.
  kCovered,
  // False is lower than true.
  kLower,
  kHigher,
  // As kLower, where no limit is written as 0, or by leaving the field out.
  kLowerUnlessZero,
  kLowerIfSet,
};

struct FieldBound {
  absl::string_view path;
  Bounding bounding;
  bool (*covers)(absl::string_view wide, absl::string_view narrow) = nullptr;
};

// `path` is such as "files.read".
FieldBound BoundOfField(absl::string_view path);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_CEILINGS_FIELD_BOUNDS_H_
