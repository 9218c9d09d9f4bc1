// The first byte says how large the chunks of the rest are.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "runner/redact/redactor.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using bailiff::Redactor;
  if (size == 0) return 0;
  const absl::string_view text(reinterpret_cast<const char*>(data) + 1,
                               size - 1);
  const Redactor redactor(Redactor::Strictest({}), {{"KEY", "ababab"}});
  bailiff::StreamRedactor stream(redactor);
  std::string masked;
  for (size_t at = 0; at < text.size(); at += data[0] + 1) {
    absl::StrAppend(&masked, stream.Add(text.substr(at, data[0] + 1)));
  }
  absl::StrAppend(&masked, stream.Finish());
  if (masked != redactor.Mask(text) || absl::StrContains(masked, "ababab")) {
    std::abort();
  }
  return 0;
}
