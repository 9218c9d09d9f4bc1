#ifndef BAILIFF_POLICY_FILES_DEFAULTS_KEPT_FOLDERS_H_
#define BAILIFF_POLICY_FILES_DEFAULTS_KEPT_FOLDERS_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"
#include "policy/files/path_grant.h"

namespace bailiff {

// In Bailiff's state folder: one folder for each set of private folders.
inline constexpr char kKeptSets[] = "kept";

// What one set holds.
inline constexpr char kKeptHome[] = "home";
inline constexpr char kKeptTmp[] = "tmp";
inline constexpr char kKeptVarTmp[] = "var-tmp";

// The name of the set. Policies share one only if they have the same walls, or
// what a command leaves there could steer one with more rights.
std::string KeptSetName(const v1::Policy& policy, const std::string& workspace,
                        absl::string_view owner_key);

// For those of the home, /tmp and /var/tmp whose places `others` leave free.
std::vector<PathGrant> KeptGrants(const std::string& set,
                                  const std::string& home,
                                  const std::vector<PathGrant>& others);

// From the home: what git, the package tools and the shells obey there. One
// that ends in a slash is a folder.
std::vector<std::string> SettingsOfKeptHome();

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_DEFAULTS_KEPT_FOLDERS_H_
