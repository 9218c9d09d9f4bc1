// The quick way through a text must find the same lines as RE2 does in each.
// The input is a byte of options, a line with the pattern, and the text.

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/utf16/utf16.h"
#include "base/utf8.h"
#include "services/files/search/matcher.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace bailiff::file_ops;
  if (size < 2) return 0;
  const absl::string_view input(reinterpret_cast<const char*>(data + 1),
                                size - 1);
  const absl::string_view pattern =
      input.substr(0, input.find('\n')).substr(0, 40);
  std::string text;
  if ((data[0] & 4) != 0) {
    absl::string_view bytes = input.substr(pattern.size());
    bailiff::DecodeUtf16(bailiff::ByteOrder::kLittleEndian, bytes, text);
    if (!bailiff::IsValidUtf8(text)) std::abort();
  } else {
    text = std::string(input.substr(pattern.size()));
  }
  bailiff::v1::StartSearchRequest request;
  request.set_pattern(std::string(pattern));
  request.set_regex((data[0] & 1) != 0);
  request.set_ignore_case((data[0] & 2) != 0);
  const auto matcher = Matcher::Create(request);
  if (!matcher.ok() || text.empty()) return 0;

  size_t lines = 0;
  matcher->FindInLines(text,
                       [&](absl::string_view, size_t) { return ++lines; });
  for (const absl::string_view line :
       absl::StrSplit(absl::StripSuffix(text, "\n"), '\n')) {
    if (matcher->FindInLine(absl::StripSuffix(line, "\r"))) --lines;
  }
  if (lines != 0) std::abort();
  return 0;
}
