#ifndef BAILIFF_POLICY_FILES_GIT_GIT_CONFIG_H_
#define BAILIFF_POLICY_FILES_GIT_GIT_CONFIG_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff {

// One assignment in a git config file.
struct GitSetting {
  std::string section;  // In lower case.
  std::optional<std::string> subsection;
  std::string name;  // In lower case.
  // Empty for a bare name, which means true.
  std::optional<std::string> value;

  bool Is(absl::string_view wanted_section,
          absl::string_view wanted_name) const {
    return section == wanted_section && name == wanted_name;
  }
  // As in "remote.origin.url".
  std::string Key() const;

  bool operator==(const GitSetting&) const = default;
};

struct GitConfig {
  // Up to the first fault, as git reads them.
  std::vector<GitSetting> settings;
  bool complete = true;

  // The last value of a key that has no subsection, or "".
  std::string Value(absl::string_view section, absl::string_view name) const;
};

// Follows no includes.
GitConfig ParseGitConfig(absl::string_view text);
// A file of more than 1 MiB is an error.
absl::StatusOr<GitConfig> ReadGitConfig(const std::string& path);

// A path from git's config, made absolute: "~/", "~user/" and ":(optional)"
// are read as git reads them.
std::string ExpandGitPath(absl::string_view path, absl::string_view folder,
                          absl::string_view home);

// The file that a setting includes, if it is an include, under any condition.
// `file` holds the setting. Empty otherwise.
std::string IncludedPath(const GitSetting& setting, absl::string_view file,
                         absl::string_view home);

// Text that git, and ParseGitConfig, read as exactly these settings.
std::string FormatGitConfig(const std::vector<GitSetting>& settings);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_GIT_GIT_CONFIG_H_
