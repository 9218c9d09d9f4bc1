#ifndef BAILIFF_TOOLS_REFERENCE_REFERENCE_H_
#define BAILIFF_TOOLS_REFERENCE_REFERENCE_H_

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "google/protobuf/descriptor.h"

namespace bailiff::reference {

// A message and the types that its fields lead to, in the order of first use.
struct Types {
  void Add(const google::protobuf::Descriptor& message);

  std::vector<const google::protobuf::Descriptor*> messages;
  std::vector<const google::protobuf::EnumDescriptor*> enums;
};

// The comment above a message, a field, an enum or a value, on one line.
template <typename Described>
std::string CommentOn(const Described& described) {
  google::protobuf::SourceLocation location;
  described.GetSourceLocation(&location);
  std::string text = location.leading_comments;
  for (char& c : text) c = c == '\n' ? ' ' : c;
  absl::RemoveExtraAsciiWhitespace(&text);
  return text;
}

std::string Markdown(const Types& types);
// For the first of the messages.
std::string JsonSchema(const Types& types);

}  // namespace bailiff::reference

#endif  // BAILIFF_TOOLS_REFERENCE_REFERENCE_H_
