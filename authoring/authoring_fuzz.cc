#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "authoring/always.h"
#include "authoring/cases.h"
#include "authoring/import.h"
#include "authoring/samples.h"
#include "policy/load/settings.h"

namespace bailiff::authoring {
namespace {

// Whatever a name holds, it comes back as the same one string.
void CheckStaysText(absl::string_view text) {
  const absl::StatusOr<Policy> policy = Policy::Parse(
      "version: 1\n" + Comment(text) +
      "rule { verdict: DENY program: \"x\" reason: " + loading::Literal(text) +
      " }");
  if (policy.ok() && (policy->settings().rule_size() != 1 ||
                      policy->settings().rule(0).reason() != text)) {
    std::abort();
  }
}

}  // namespace
}  // namespace bailiff::authoring

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace authoring = bailiff::authoring;
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  authoring::CheckStaysText(text);
  authoring::ImportSettings(text, "fuzz").IgnoreError();
  authoring::ConvertPermission(text, bailiff::v1::DENY).IgnoreError();
  authoring::ParseCases(text, "fuzz").IgnoreError();
  authoring::SampleTexts(text);
  bailiff::v1::Policy approval;
  approval.mutable_network()->add_allow_host("example.com");
  authoring::WithApproval(text, approval).IgnoreError();
  return 0;
}
