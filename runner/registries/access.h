#ifndef BAILIFF_RUNNER_REGISTRIES_ACCESS_H_
#define BAILIFF_RUNNER_REGISTRIES_ACCESS_H_

#include <string>
#include <vector>

#include "runner/ports/learnt_access.h"
#include "runner/registries/address.h"
#include "runner/registries/tool.h"

namespace bailiff::registries {

struct KnownRegistry {
  const Tool* tool = nullptr;
  Address address;
  // With its login.
  internal::Registry found;
  // In PEM.
  std::string authorities;
};

// Reading requests to the registries, and to the download hosts that they lead
// to, with each token added where its registry's packages are.
ports::LearntAccess AccessTo(std::vector<KnownRegistry> registries);

}  // namespace bailiff::registries

#endif  // BAILIFF_RUNNER_REGISTRIES_ACCESS_H_
