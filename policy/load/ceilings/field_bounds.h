#ifndef BAILIFF_POLICY_LOAD_CEILINGS_FIELD_BOUNDS_H_
#define BAILIFF_POLICY_LOAD_CEILINGS_FIELD_BOUNDS_H_

// How a ceiling bounds each field of a policy.

#include <cstdint>

#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"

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
  // A client may set it, to narrow a server's policy. See `CheckOnlyNarrows`.
  bool for_clients = false;
};

// `path` is such as "files.read".
FieldBound BoundOfField(absl::string_view path);

// Whether a client may set this field, or any in this block.
bool IsForClients(absl::string_view path);

// Where a single value stands in the order that `bounding` means.
uint64_t RankOf(const google::protobuf::Message& message,
                const google::protobuf::FieldDescriptor& field,
                Bounding bounding);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_CEILINGS_FIELD_BOUNDS_H_
