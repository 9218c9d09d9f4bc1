#ifndef BAILIFF_POLICY_LOAD_TEXT_SCALAR_H_
#define BAILIFF_POLICY_LOAD_TEXT_SCALAR_H_

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "policy/load/text/lexer.h"

namespace bailiff::loading {

// Sets a field that is no message, or appends to it if it is a list. The error
// has no position.
absl::Status StoreScalar(const Token& token,
                         const google::protobuf::FieldDescriptor& field,
                         google::protobuf::Message& message);

// A token as an error shows it.
std::string Describe(const Token& token);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_TEXT_SCALAR_H_
