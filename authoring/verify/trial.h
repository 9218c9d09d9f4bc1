#ifndef BAILIFF_AUTHORING_VERIFY_TRIAL_H_
#define BAILIFF_AUTHORING_VERIFY_TRIAL_H_

#include <stop_token>

#include "absl/status/statusor.h"
#include "authoring/verify/catalogue.h"
#include "authoring/verify/site.h"
#include "authoring/verify/stand_in.h"
#include "bailiff/v1/system.pb.h"
#include "bailiff/v1/verify.pb.h"

namespace bailiff::verify {

// Runs probes. Safe to share between threads.
struct Trials {
  // The platform and the guarantees, from a run that attempts nothing. It fails
  // if the probe program cannot run under the policy. It fills in `machine`.
  absl::StatusOr<v1::VerifyReport> Rehearse(v1::SystemReport& machine) const;

  // In the sandbox, and then with the wall removed.
  v1::VerifyProbe Try(const Probe& probe) const;

  const Grounds& grounds;
  const StandIn& stand_in;
  std::stop_token stop;
};

}  // namespace bailiff::verify

#endif  // BAILIFF_AUTHORING_VERIFY_TRIAL_H_
