#include <cstdint>
#include <cstdlib>

#include "policy/files/git/git_index.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const size_t hash_size : {20, 32}) {
    // The input serves as both halves of a split index.
    const auto read = [&](const std::string& name) {
      if (name.find('/') != std::string::npos) std::abort();
      return std::string(reinterpret_cast<const char*>(data), size);
    };
    bailiff::ParseGitIndex(
        read, hash_size,
        [&](const bailiff::GitIndexEntry& entry) {
          if (entry.object.size() != hash_size || entry.path.size() > 4096) {
            std::abort();
          }
        })
        .IgnoreError();
  }
  return 0;
}
