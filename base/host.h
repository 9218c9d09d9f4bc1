#ifndef BAILIFF_BASE_HOST_H_
#define BAILIFF_BASE_HOST_H_

#include <string>

#include "bailiff/host.h"
#include "base/platform.h"

namespace bailiff {

// From entries such as "NAME=value".
Variables VariablesOf(const auto& entries) {
  Variables variables;
  for (const std::string& entry : entries) {
    const size_t equals = entry.find('=');
    variables[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return variables;
}

// The home of the account with this name, or "". On Windows always "".
std::string HomeOfUser(const std::string& name);

}  // namespace bailiff

#endif  // BAILIFF_BASE_HOST_H_
