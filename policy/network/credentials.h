#ifndef BAILIFF_POLICY_NETWORK_CREDENTIALS_H_
#define BAILIFF_POLICY_NETWORK_CREDENTIALS_H_

// What a policy says of credentials. No secret passes through here.

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/network.pb.h"
#include "bailiff/v1/policy.pb.h"

namespace bailiff::ports {

// A shorter secret would be found, and masked, in honest responses.
inline constexpr size_t kLeastSecretBytes = 6;
inline constexpr size_t kMostSecretBytes = 8 << 10;

// Where the secret goes in a credential's `header`.
inline constexpr absl::string_view kSecretMark = "{secret}";

// What a command holds in a secret's place. It is the same in every run, so a
// file that has it goes on working.
std::string PlaceholderFor(absl::string_view variable);

// The host's variable that has the secret, or empty.
std::string SourceVariable(const v1::Credential& credential);

v1::RequestRule RequestsOf(const v1::Credential& credential);

// The policy's own, and those of its rules.
std::vector<v1::Credential> AllCredentials(const v1::Policy& policy);

// Whether the secret may be put in a header with this name.
bool MayCarrySecret(absl::string_view header);

absl::Status ValidateCredential(const v1::Credential& credential);

// The policy's line for the same credential with other requests.
std::string CredentialLine(const v1::Credential& credential,
                           const v1::RequestRule& requests);

}  // namespace bailiff::ports

#endif  // BAILIFF_POLICY_NETWORK_CREDENTIALS_H_
