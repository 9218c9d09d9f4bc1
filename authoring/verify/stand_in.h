#ifndef BAILIFF_AUTHORING_VERIFY_STAND_IN_H_
#define BAILIFF_AUTHORING_VERIFY_STAND_IN_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "authoring/verify/catalogue.h"
#include "bailiff/policy.h"

namespace bailiff::verify {

// The two names of the probe program, without an extension.
inline constexpr char kAllowedName[] = "bailiff-probe";
inline constexpr char kDeniedName[] = "bailiff-denied";

// A policy's walls, moved from the user's workspace and home to a site's.
struct StandIn {
  // `workspace` is a real path, or empty.
  static absl::StatusOr<StandIn> Create(const Policy& policy,
                                        const std::string& workspace,
                                        const std::string& home);

  // For one probe. The policy's rules give way to rules for the probe program,
  // which gets the files and the shared network that any of them grants.
  v1::Policy SettingsFor(const Probe& probe) const;

  v1::Policy settings;
  // One for each entry of `hide` and `protect`.
  std::vector<Probe> probes;
};

}  // namespace bailiff::verify

#endif  // BAILIFF_AUTHORING_VERIFY_STAND_IN_H_
