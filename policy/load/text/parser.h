#ifndef BAILIFF_POLICY_LOAD_TEXT_PARSER_H_
#define BAILIFF_POLICY_LOAD_TEXT_PARSER_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "policy/load/text/document.h"

namespace bailiff::loading {

// Reads protobuf's text format or its JSON into an empty document. The content
// tells which: JSON starts with a brace.
//
// Protobuf's own readers will not do. Its JSON reader gives no positions, and
// its text reader none for the values in a list. The tests hold this one to the
// same results as those.
absl::Status ParseDocument(absl::string_view bytes, Document& document);
// The same for another message. `document` only keeps the positions.
absl::Status ParseMessage(absl::string_view bytes, Document& document,
                          google::protobuf::Message& message);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_TEXT_PARSER_H_
