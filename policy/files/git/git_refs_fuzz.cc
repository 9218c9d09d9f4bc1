#include <cstdint>
#include <cstdlib>

#include "policy/files/git/git_refs.h"

// The input serves as packed-refs, as a loose ref and as the config.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  bailiff::GitRefs refs = bailiff::ParseGitRefs("packed-refs", text);
  refs.merge(bailiff::ParseGitRefs("refs/heads/loose", text));
  std::string packed;
  for (const auto& [name, hash] : refs) {
    if (!bailiff::IsBranchName(name) ||
        (hash.size() != 40 && hash.size() != 64) ||
        hash.find_first_not_of("0123456789abcdef") != std::string::npos) {
      std::abort();
    }
    packed.append(hash).append(" ").append(name).append("\n");
  }
  if (bailiff::ParseGitRefs("packed-refs", packed) != refs) std::abort();
  for (const auto& [name, hash] : bailiff::OwnBranches(refs, text)) {
    if (refs.at(name) != hash) std::abort();
  }
  return 0;
}
