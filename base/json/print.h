#ifndef BAILIFF_BASE_JSON_PRINT_H_
#define BAILIFF_BASE_JSON_PRINT_H_

// Protobuf's JSON mapping, for messages without well-known types. The
// library's own printer takes longer over a result than the run did.

#include <string>

#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"

namespace bailiff::json {

// On one line. Control characters are escaped, those above ASCII too.
void AppendMessage(const google::protobuf::Message& message, std::string& out);
std::string Print(const google::protobuf::Message& message);

// In quotes, with U+FFFD for bytes that are not UTF-8.
void AppendString(absl::string_view text, std::string& out);

}  // namespace bailiff::json

#endif  // BAILIFF_BASE_JSON_PRINT_H_
