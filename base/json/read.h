#ifndef BAILIFF_BASE_JSON_READ_H_
#define BAILIFF_BASE_JSON_READ_H_

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/json/value.h"
#include "google/protobuf/message.h"

namespace bailiff::json {

// Departures from the mapping.
struct Dialect {
  // A `bytes` field is given as the text itself, and not in base64.
  bool bytes_as_text = false;
  // A field for which this is false counts as unknown.
  std::function<bool(const google::protobuf::FieldDescriptor&)> offers;
};

// Fills in an empty message by protobuf's JSON mapping, for messages without
// well-known types. An error names the field by its path from `name`, as in
// "params.limits.timeoutMs". Unknown and repeated names are errors, and enum
// values may be in either letter case.
absl::Status ReadMessage(const Value& object, absl::string_view name,
                         google::protobuf::Message& message,
                         const Dialect& dialect = {});

// Two of its steps, for a reader that walks a text itself.

// By its name in JSON or in the .proto file. Null if there is none.
const google::protobuf::FieldDescriptor* FindField(
    const google::protobuf::Descriptor& type, const std::string& name);

// Sets the field, or appends to it. False if the value does not suit it.
bool StoreScalar(const Value& value,
                 const google::protobuf::FieldDescriptor& field,
                 const Dialect& dialect, google::protobuf::Message& message);

}  // namespace bailiff::json

#endif  // BAILIFF_BASE_JSON_READ_H_
