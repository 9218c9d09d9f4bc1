// Whatever a "#!" line holds, the command that is read from it has no option or
// assignment for a name, and is no longer than the line.

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "base/shebang.h"
#include "policy/programs/env_shebang.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto line = bailiff::ParseShebang(
      "#!/usr/bin/env " +
      std::string(reinterpret_cast<const char*>(data), size));
  const std::vector<std::string> words =
      bailiff::EnvShebangCommand(line->argument);
  size_t total = 0;
  for (const std::string& word : words) total += word.size();
  if (total > size || (!words.empty() && (absl::StartsWith(words[0], "-") ||
                                          absl::StrContains(words[0], '=')))) {
    std::abort();
  }
  return 0;
}
