#ifndef BAILIFF_RUNNER_SIGNING_SIGNER_H_
#define BAILIFF_RUNNER_SIGNING_SIGNER_H_

// Git inside runs the signing client in place of gpg and ssh-keygen. That opens
// a line to the host, where a `Signer` answers.

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "policy/scope/scope.h"
#include "runner/audit/audit_log.h"
#include "sandbox/spec.pb.h"

namespace bailiff::signing {

// If the policy signs commits: puts the client in its place, and grants it.
absl::Status ProvideClient(const FileAccess& files,
                           internal::SandboxSpec& spec);

// Part of that, on Linux. In a build against shared libraries, as conda-forge's
// are, the client has to load them inside the sandbox.
void GrantClientLibraries(internal::SandboxSpec& spec);

// Signs one run's commits and tags, one at a time. Destroying it kills what it
// has started.
class Signer {
 public:
  // Null unless the policy signs commits. `trail` may be null. Both must
  // outlive this.
  static std::unique_ptr<Signer> For(const Scope& scope,
                                     const AuditTrail* trail);
  virtual ~Signer() = default;

  // Returns at once.
  virtual void Serve(Handle line) = 0;

  // Why requests were not met, since the last call.
  virtual std::vector<std::string> TakeNotes() = 0;
};

}  // namespace bailiff::signing

#endif  // BAILIFF_RUNNER_SIGNING_SIGNER_H_
