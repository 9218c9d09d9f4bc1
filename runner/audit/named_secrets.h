#ifndef BAILIFF_RUNNER_AUDIT_NAMED_SECRETS_H_
#define BAILIFF_RUNNER_AUDIT_NAMED_SECRETS_H_

// Secrets that only their place in a command gives away, which the redactor
// cannot know: TOKEN=x, --password x, "Authorization: Bearer x", and the login
// of a URL.

#include <string>

#include "absl/strings/string_view.h"
#include "google/protobuf/repeated_field.h"

namespace bailiff::audit {

inline constexpr absl::string_view kMask = "[redacted]";

// For shell text and messages. It takes linear time.
std::string MaskNamedSecrets(absl::string_view text);

// For a program's arguments.
void MaskNamedSecrets(google::protobuf::RepeatedPtrField<std::string>& words);

}  // namespace bailiff::audit

#endif  // BAILIFF_RUNNER_AUDIT_NAMED_SECRETS_H_
