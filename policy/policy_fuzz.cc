// Any text is refused with a valid message, or gives a policy that can judge a
// command and that survives serialising.

#include <cstdint>
#include <cstdlib>

#include "absl/strings/match.h"
#include "bailiff/policy.h"
#include "base/utf8.h"
#include "policy/load/text/document.h"
#include "policy/load/text/parser.h"
#include "policy/rules/rule_set.h"

namespace bailiff {
namespace {

// The fuzzer has no business reading the machine's files.
bool ExtendsAFile(absl::string_view text) {
  loading::Document document("fuzz");
  loading::ParseDocument(text, document).IgnoreError();
  const v1::Policy& settings = document.settings();
  for (const auto* sources : {&settings.extends(), &settings.ceiling()}) {
    for (const std::string& source : *sources) {
      if (!absl::StartsWith(source, "builtin:")) return true;
    }
  }
  return false;
}

bool LoadsSoundly(absl::string_view text) {
  if (ExtendsAFile(text)) return true;
  const absl::StatusOr<Policy> policy = Policy::Parse(text, "fuzz");
  if (!policy.ok()) {
    return absl::StartsWith(policy.status().message(), "fuzz:") &&
           IsValidUtf8(policy.status().message());
  }
  const absl::StatusOr<Policy> copy = Policy::Deserialize(policy->Serialize());
  const Argument arguments[] = {
      {"-C"}, {"sub"}, {"log"}, {text.substr(text.size() / 2)}, {"$X", true}};
  const Invocation invocation = {.name = "git", .arguments = arguments};
  const Ruling ruling = policy->rules().Judge(invocation);
  return copy.ok() && IsValidUtf8(ruling.message) &&
         copy->rules().Judge(invocation).message == ruling.message;
}

}  // namespace
}  // namespace bailiff

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (!bailiff::LoadsSoundly({reinterpret_cast<const char*>(data), size})) {
    std::abort();
  }
  return 0;
}
