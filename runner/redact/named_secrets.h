#ifndef BAILIFF_RUNNER_REDACT_NAMED_SECRETS_H_
#define BAILIFF_RUNNER_REDACT_NAMED_SECRETS_H_

// Secrets that only their place in a command gives away, which the redactor
// cannot know: TOKEN=x, --password x, "Authorization: Bearer x", and the login
// of a URL.

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "google/protobuf/repeated_field.h"

namespace bailiff {

// For shell text and messages. It takes linear time.
std::string MaskNamedSecrets(absl::string_view text);

// What that would mask.
std::vector<std::string> FindNamedSecrets(absl::string_view text);

// For a program's arguments.
void MaskNamedSecrets(google::protobuf::RepeatedPtrField<std::string>& words);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_REDACT_NAMED_SECRETS_H_
