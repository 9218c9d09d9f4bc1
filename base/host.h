#ifndef BAILIFF_BASE_HOST_H_
#define BAILIFF_BASE_HOST_H_

#include <functional>
#include <map>
#include <string>

namespace bailiff {

using Variables = std::map<std::string, std::string, std::less<>>;

// What Bailiff knows of the process that embeds it. It is captured once, so
// that a later setenv changes nothing and a test can make its own.
struct Host {
  static Host Current();

  // The variable's value, or "" if it is not set.
  std::string Variable(const std::string& name) const;

  // $XDG_STATE_HOME/bailiff, or its default under the home.
  std::string StateDirectory() const;

  Variables environment;
  // Absolute, and never "/". It need not exist.
  std::string home;
};

}  // namespace bailiff

#endif  // BAILIFF_BASE_HOST_H_
