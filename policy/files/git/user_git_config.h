#ifndef BAILIFF_POLICY_FILES_GIT_USER_GIT_CONFIG_H_
#define BAILIFF_POLICY_FILES_GIT_USER_GIT_CONFIG_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/host.h"
#include "policy/files/git/git_config.h"
#include "policy/files/trail.h"

namespace bailiff {

// Git's settings from outside any repository: the system's, the user's and the
// environment's, in the order in which git reads them.
class UserGitConfig {
 public:
  // Commands may have written in `untrusted`. An image has no use for the
  // `system`'s settings.
  UserGitConfig(const Host& host, std::vector<std::string> untrusted,
                bool system);

  // The first holds what always counts. An includeIf stays one, for git to
  // decide, with the position of the part that it includes as its value.
  const std::vector<std::vector<GitSetting>>& parts() const { return parts_; }
  // Every file that was looked for.
  const std::vector<std::string>& files() const { return files_; }
  // Those that git would read, and that are not in `parts`, or not whole.
  const std::vector<std::string>& unread() const { return unread_; }

  // Every value of a key, under any condition.
  std::vector<std::string> Values(absl::string_view section,
                                  absl::string_view name) const;

  // Whether commands may be shown a file that a setting names: they cannot have
  // chosen it, or it lies where such files do and its name has one of these
  // `words`.
  bool MayShow(const Trail& trail, absl::string_view words) const;

  // Changes when one of `files`, or of `more`, does.
  std::string Stamp(const std::vector<std::string>& more) const;

 private:
  void Read(const std::string& file, size_t part);
  void Add(GitSetting setting, const std::string& file, size_t part);
  void ReadEnvironment(const Host& host);

  std::string home_;
  std::vector<std::string> untrusted_;
  std::vector<std::vector<GitSetting>> parts_;
  std::vector<std::string> files_;
  std::vector<std::string> unread_;
  bool steerable_ = false;
};

// $XDG_CONFIG_HOME/git, or its default.
std::string UserGitFolder(const Host& host);

// For the settings that name something that git reads in place, such as hooks:
// words for `MayShow`. Empty for any other.
absl::string_view WordsOfGitPath(const GitSetting& setting);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_GIT_USER_GIT_CONFIG_H_
