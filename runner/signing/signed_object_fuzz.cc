#include <cstdint>
#include <cstdlib>
#include <string>

#include "runner/signing/signed_object.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  const std::string tree = "tree " + std::string(40, 'a') + "\n";
  for (const std::string& object : {bytes, tree + bytes}) {
    if (!bailiff::signing::DescribeSignable(object)) continue;
    const bool commit = object.starts_with("tree ");
    if (object.find(commit ? "\ncommitter " : "\ntagger ") >
        object.find("\n\n")) {
      std::abort();
    }
  }
  return 0;
}
