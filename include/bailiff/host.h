#ifndef BAILIFF_HOST_H_
#define BAILIFF_HOST_H_

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace bailiff {

struct Platform;
// What this program was built for.
extern const Platform kThisPlatform;

using Variables = std::map<std::string, std::string, std::less<>>;

// What Bailiff knows of the process that embeds it. It is captured once, so
// that a later setenv changes nothing and a test can make its own.
struct Host {
  static Host Current();

  // The variable's value, or "" if it is not set.
  std::string Variable(const std::string& name) const;

  // $XDG_STATE_HOME/bailiff, or its default under the home. On Windows the
  // default is under %LOCALAPPDATA%.
  std::string StateDirectory() const;

  // On Windows the names are in upper case, and the values as they were.
  Variables environment;
  // Absolute, and never "/". It need not exist.
  std::string home;
  // Whose rules to plan by.
  const Platform* platform = &kThisPlatform;
};

// Which file this is, whatever its names.
struct FileId {
  uint64_t device = 0;
  uint64_t inode = 0;

  auto operator<=>(const FileId&) const = default;
};

}  // namespace bailiff

#endif  // BAILIFF_HOST_H_
