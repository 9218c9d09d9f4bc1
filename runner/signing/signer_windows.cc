#include "runner/signing/signer.h"

namespace bailiff::signing {

// Commands have no line to the host here.

absl::Status ProvideClient(const FileAccess& files,
                           internal::SandboxSpec& /*spec*/) {
  if (files.signing_client().empty()) return absl::OkStatus();
  return absl::FailedPreconditionError("git.sign_commits needs Linux");
}

std::unique_ptr<Signer> Signer::For(const Scope& /*scope*/,
                                    const AuditTrail* /*trail*/) {
  return nullptr;
}

}  // namespace bailiff::signing
