#ifndef BAILIFF_SERVE_JSON_READ_H_
#define BAILIFF_SERVE_JSON_READ_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"
#include "serve/json/value.h"

namespace bailiff::json {

// Fills in an empty message by protobuf's JSON mapping, for messages without
// well-known types. An error names the field by its path from `name`, as in
// "params.limits.timeoutMs". Unknown and repeated names are errors, and enum
// values may be in either letter case.
absl::Status ReadMessage(const Value& object, absl::string_view name,
                         google::protobuf::Message& message);

}  // namespace bailiff::json

#endif  // BAILIFF_SERVE_JSON_READ_H_
