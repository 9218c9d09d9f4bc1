#include <cstdint>
#include <cstdlib>

#include "policy/files/git_index.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const size_t hash_size : {20, 32}) {
    const auto shared = bailiff::ParseGitIndex(
        {reinterpret_cast<const char*>(data), size}, hash_size,
        [&](const bailiff::GitIndexEntry& entry) {
          if (entry.object.size() != hash_size || entry.path.size() > 4096) {
            std::abort();
          }
        });
    if (shared.ok() && shared->find('/') != std::string::npos) std::abort();
  }
  return 0;
}
