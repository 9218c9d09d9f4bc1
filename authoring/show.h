#ifndef BAILIFF_AUTHORING_SHOW_H_
#define BAILIFF_AUTHORING_SHOW_H_

#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "bailiff/policy.h"
#include "policy/load/settings.h"

namespace bailiff::authoring {

// As Policy::Load, but a built-in profile's settings get an origin too.
absl::StatusOr<Policy> LoadWithOrigins(const std::string& source);

// The same, of `DefaultPolicy`.
absl::StatusOr<Policy> DefaultWithOrigins();

// Where a policy's settings were written.
class Origins {
 public:
  explicit Origins(const Policy& policy);

  // Such as "policy.txtpb:12", "org.txtpb:3 (ceiling)" or "default".
  std::string Of(const loading::Setting& setting) const;

 private:
  absl::flat_hash_map<std::string, std::string> by_line_;
};

// The effective policy in text format, with each line's origin in a comment.
// A ceiling's rules follow as comments.
std::string ShowPolicy(const Policy& policy);

}  // namespace bailiff::authoring

#endif  // BAILIFF_AUTHORING_SHOW_H_
