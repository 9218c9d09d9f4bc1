#ifndef BAILIFF_PLANNER_SCRIPTS_MANAGERS_SETTINGS_FILE_H_
#define BAILIFF_PLANNER_SCRIPTS_MANAGERS_SETTINGS_FILE_H_

// Readers of package managers' settings files. They find every key. A line that
// they cannot read becomes a key itself, which no list of harmless keys holds.

#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace bailiff::scripts {

struct Setting {
  std::string key;
  // One, or each item of a list.
  std::vector<std::string> values;
  size_t line = 0;
};

// A key under "[section]" is "section.key". A list's key keeps its "[]".
std::vector<Setting> ParseNpmrc(absl::string_view text);

// Yarn 1's `key value` lines.
std::vector<Setting> ParseYarnrc(absl::string_view text);

// The top-level keys of a YAML mapping in block style.
std::vector<Setting> ParseYamlSettings(absl::string_view text);

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_MANAGERS_SETTINGS_FILE_H_
