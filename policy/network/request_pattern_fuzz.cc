// A path that "/v1/**" covers stays beneath /v1 for a server that decodes and
// cleans it, and the rule that a refusal suggests covers its request.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "base/path.h"
#include "base/url.h"
#include "policy/network/request_pattern.h"

namespace bailiff::ports {
namespace {

void Insist(bool holds) {
  if (!holds) std::abort();
}

void FuzzTarget(const std::string& target) {
  const RequestMeanings request("GET", target, false);
  v1::RequestRule rule;
  rule.add_host("a.test");
  rule.add_path("/v1/**");
  if (RequestPattern::Compile(rule)->Covers(request)) {
    std::string path = request.paths[0];
    for (int i = 0; i < 4; ++i, path = PercentDecode(path)) {
      Insist(i == 0 || IsWithin(CleanPath(path), "/v1"));
    }
  }
  const auto mended = RequestPattern::Compile(request.AsRule("a.test"));
  Insist(mended.ok() && mended->Covers(request));
}

}  // namespace
}  // namespace bailiff::ports

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // The proxy refuses a fragment before it asks.
  const std::string target(reinterpret_cast<const char*>(data), size);
  bailiff::ports::FuzzTarget(target.substr(0, target.find('#')));
  return 0;
}
