#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "planner/scripts/managers/settings.h"
#include "planner/scripts/managers/settings_file.h"
#include "policy/glob/glob.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace scripts = bailiff::scripts;
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  for (const auto parse : {scripts::ParseNpmrc, scripts::ParseYarnrc,
                           scripts::ParseYamlSettings}) {
    // Nothing that comes before a setting can hide it.
    const auto settings = parse(absl::StrCat(text, "\nscript-shell\n"));
    if (settings.empty() ||
        scripts::IsHarmlessSetting(settings.back().key, "")) {
      std::abort();
    }
    for (const scripts::Setting& setting : settings) {
      scripts::IsHarmlessSetting(setting.key, "");
      for (const std::string& value : setting.values) {
        if (bailiff::ChoicesOfForeign(value)) {
          bailiff::MatchesParts(value, setting.key, '/');
        }
      }
    }
  }
  return 0;
}
