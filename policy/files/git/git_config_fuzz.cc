#include <cstdint>
#include <cstdlib>

#include "policy/files/git/git_config.h"

// What is written back after vetting must hold the vetted settings and no more.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const bailiff::GitConfig config =
      bailiff::ParseGitConfig({reinterpret_cast<const char*>(data), size});
  const bailiff::GitConfig again =
      bailiff::ParseGitConfig(bailiff::FormatGitConfig(config.settings));
  if (!again.complete || again.settings != config.settings) std::abort();
  return 0;
}
