// Prints the policy reference or its JSON Schema.
// usage: generate DESCRIPTORS md|json

#include <algorithm>
#include <fstream>
#include <iostream>
#include <string>

#include "google/protobuf/descriptor.pb.h"
#include "tools/reference/reference.h"

namespace bailiff::reference {

void Types::Add(const google::protobuf::Descriptor& message) {
  if (message.options().map_entry() ||
      std::ranges::count(messages, &message) > 0) {
    return;
  }
  messages.push_back(&message);
  for (int i = 0; i < message.field_count(); ++i) {
    const auto& field = *message.field(i);
    if (field.message_type() != nullptr) Add(*field.message_type());
    if (field.enum_type() != nullptr &&
        std::ranges::count(enums, field.enum_type()) == 0) {
      enums.push_back(field.enum_type());
    }
  }
}

}  // namespace bailiff::reference

int main(int argc, char** argv) {
  google::protobuf::FileDescriptorSet files;
  std::ifstream input(argc == 3 ? argv[1] : "", std::ios::binary);
  google::protobuf::DescriptorPool pool;
  if (input && files.ParseFromIstream(&input)) {
    for (const auto& file : files.file()) pool.BuildFile(file);
  }
  const auto* policy = pool.FindMessageTypeByName("bailiff.v1.Policy");
  if (policy == nullptr) {
    std::cerr << "usage: generate DESCRIPTORS md|json\n";
    return 2;
  }
  bailiff::reference::Types types;
  types.Add(*policy);
  std::cout << (std::string(argv[2]) == "md" ? Markdown(types)
                                             : JsonSchema(types));
  return 0;
}
