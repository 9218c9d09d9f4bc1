#ifndef BAILIFF_AUTHORING_RUNNABLE_H_
#define BAILIFF_AUTHORING_RUNNABLE_H_

#include <string>

#include "absl/status/status.h"
#include "bailiff/policy.h"
#include "base/host.h"

namespace bailiff::authoring {

// The error that a runner would give for this policy, short of asking what
// sandbox the machine has. It starts nothing. Where no policy could have
// `workspace`, an empty folder stands in.
absl::Status CheckRunnable(const Policy& policy, const Host& host,
                           const std::string& workspace);

}  // namespace bailiff::authoring

#endif  // BAILIFF_AUTHORING_RUNNABLE_H_
