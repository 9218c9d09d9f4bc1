#ifndef BAILIFF_POLICY_LOAD_SPELLING_H_
#define BAILIFF_POLICY_LOAD_SPELLING_H_

// Likely corrections for names that a policy does not have.

#include <span>
#include <string>

#include "absl/strings/string_view.h"
#include "google/protobuf/descriptor.h"

namespace bailiff::loading {

// The name that `word` is a slip or another tool's word for, or "".
std::string Nearest(absl::string_view word, std::span<const std::string> names);

// Whole messages, each with a correction or the choices.
std::string UnknownFieldMessage(const google::protobuf::Descriptor& type,
                                absl::string_view name);
std::string UnknownValueMessage(const google::protobuf::FieldDescriptor& field,
                                absl::string_view name);

// A value from a policy, in quotes, short and safe enough for a message.
std::string Quoted(absl::string_view value);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_SPELLING_H_
