#ifndef BAILIFF_POLICY_FILES_FOUND_COVERS_H_
#define BAILIFF_POLICY_FILES_FOUND_COVERS_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "policy/files/git/git_config.h"

namespace bailiff {

// The settings in each of git's config files, by real path.
using GitConfigs = std::map<std::string, std::vector<GitSetting>, std::less<>>;

// What a search of the disk has found to be hidden or protected, by real path.
// That includes ordinary names, such as a hard link to a hidden file.
struct FoundCovers {
  struct Cover {
    enum class Cause : uint8_t {
      kName,
      // It is a folder that cannot be searched.
      kShut,
      // A symlink or a setting of git's that a default covers leads there.
      kDefaultReference,
      // Anything else leads there, such as a hard link or a policy's symlink.
      kReference,
    };

    bool by_reference() const { return cause >= Cause::kDefaultReference; }
    bool operator==(const Cover&) const = default;

    bool hide = false;
    absl::string_view why;
    Cause cause = Cause::kName;
  };
  using Covers = std::map<std::string, Cover, std::less<>>;
  using Entry = Covers::value_type;

  // The cover at or above `path`, a hiding one if there is any. Or null.
  const Entry* CoverOver(absl::string_view path) const;
  // Why nothing may be put there, or "". A symlink could also send a protected
  // path that is still missing somewhere else.
  std::string WhyCovered(absl::string_view path, bool symlink = false) const;
  // One that is covered by reference, or would be, beneath `folder`. Or null.
  const Entry* ReferenceBeneath(const std::string& folder,
                                bool of_git_folders) const;

  Covers covers;
  // The protected paths where nothing is yet.
  Covers absent;
  // Where ".git" and "commondir" files lead, whatever is there.
  std::set<std::string, std::less<>> git_folders;
  GitConfigs configs;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_FOUND_COVERS_H_
