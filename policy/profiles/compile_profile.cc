// Checks a profile and its examples, and writes it in the form that the library
// embeds. usage: compile_profile SOURCE OUTPUT

#include <fstream>
#include <iostream>
#include <string>

#include "policy/load/loader.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: compile_profile SOURCE OUTPUT\n";
    return 2;
  }
  auto profile = bailiff::loading::LoadFile(argv[1], {});
  if (!profile.ok()) {
    std::cerr << profile.status().message() << "\n";
    return 1;
  }
  profile->clear_source_file();
  profile->clear_written();
  for (std::string& origin : *profile->mutable_origin()) {
    origin.insert(0, "builtin:");
  }
  // The examples have done their work, and every start would pay to read them.
  for (bailiff::v1::Rule& rule : *profile->mutable_rule()) {
    rule.clear_matches();
    rule.clear_rejects();
  }
  std::ofstream output(argv[2], std::ios::binary);
  output << profile->SerializeAsString() << std::flush;
  return output.good() ? 0 : 1;
}
