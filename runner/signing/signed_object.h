#ifndef BAILIFF_RUNNER_SIGNING_SIGNED_OBJECT_H_
#define BAILIFF_RUNNER_SIGNING_SIGNED_OBJECT_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff::signing {

// Such as "a commit of the tree 4b82…", if the bytes are a commit or a tag as
// git writes them.
std::optional<std::string> DescribeSignable(absl::string_view object);

}  // namespace bailiff::signing

#endif  // BAILIFF_RUNNER_SIGNING_SIGNED_OBJECT_H_
