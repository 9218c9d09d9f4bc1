#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "base/utf8.h"
#include "planner/scripts/manifest.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  const auto manifest = bailiff::scripts::ParseManifest(text);
  if (!manifest.ok()) return 0;
  const size_t lines = 1 + std::count(text.begin(), text.end(), '\n');
  if (manifest->ScriptNames().size() != manifest->scripts.size()) std::abort();
  for (const auto& [name, script] : manifest->scripts) {
    if (script.line == 0 || script.line > lines ||
        !bailiff::IsValidUtf8(script.body))
      std::abort();
  }
  return 0;
}
