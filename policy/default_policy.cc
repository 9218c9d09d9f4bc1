#include "policy/default_policy.h"

#include "absl/strings/str_cat.h"
#include "base/platform.h"
#include "policy/load/merged.pb.h"
#include "policy/profiles/everyday.h"

namespace bailiff {

absl::StatusOr<Policy> DefaultPolicy() {
  internal::MergedPolicy change;
  v1::SandboxPolicy& sandbox = *change.mutable_general()->mutable_sandbox();
  sandbox.set_minimum(v1::REDUCED);
  if (kThisPlatform.has_mounts) sandbox.add_require(v1::FILES_HIDDEN);
  return Policy::Deserialize(
      absl::StrCat(EverydayProfile(), change.SerializeAsString()));
}

}  // namespace bailiff
