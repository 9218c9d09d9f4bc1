#ifndef BAILIFF_BASE_HOST_H_
#define BAILIFF_BASE_HOST_H_

#include <functional>
#include <map>
#include <string>

#include "base/platform.h"

namespace bailiff {

using Variables = std::map<std::string, std::string, std::less<>>;

// From entries such as "NAME=value".
Variables VariablesOf(const auto& entries) {
  Variables variables;
  for (const std::string& entry : entries) {
    const size_t equals = entry.find('=');
    variables[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return variables;
}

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

// The home of the account with this name, or "". On Windows always "".
std::string HomeOfUser(const std::string& name);

}  // namespace bailiff

#endif  // BAILIFF_BASE_HOST_H_
