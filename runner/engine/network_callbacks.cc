#include "runner/engine/network_callbacks.h"

#include <functional>
#include <utility>

#include "base/clock.h"
#include "runner/engine/admission.h"
#include "runner/engine/host_call.h"

namespace bailiff {

void SetNetworkCallbacks(const RunMeans& means, const v1::Limits& limits,
                         const internal::Launch& launch,
                         const std::shared_ptr<RunClock>& clock,
                         RunNetwork::Options& options) {
  const absl::Duration limit =
      LimitInMilliseconds(limits.approval_timeout_ms());
  if (means.approve) {
    options.approve = [approve = means.approve, clock, limit](
                          const v1::Violation& attempt, std::stop_token stop) {
      v1::ApprovalRequest question;
      *question.mutable_attempt() = attempt;
      clock->Pause();
      const auto answer = HostCall(AskFor(approve, std::move(question)))
                              .Wait(limit, std::move(stop));
      clock->Resume();
      return answer && answer->ok();
    };
  }
  options.trust = [&means] {
    return means.trust.Get(means.scope.host,
                           means.scope.environment.Build({}, false));
  };
  if (!launch.secrets().empty()) {
    options.ask_for_secret = [secrets = launch.secrets()](
                                 const v1::CredentialRequest& request,
                                 const std::stop_token&) {
      const auto given = secrets.find(request.variable());
      return given == secrets.end() ? "" : given->second;
    };
  } else if (means.credential) {
    options.ask_for_secret =
        std::bind_front(AskForSecretWithin, means.credential, limit);
  }
  if (means.trail != nullptr) {
    options.record = std::bind_front(&AuditTrail::Request, *means.trail);
  }
}

}  // namespace bailiff
