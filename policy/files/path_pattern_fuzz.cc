#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/path.h"
#include "policy/files/path_pattern.h"

// The input is a pattern, a line break and a path. The search's two shortcuts
// must never rule out a path that matches.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::pair<std::string, std::string> lines = absl::StrSplit(
      absl::string_view(reinterpret_cast<const char*>(data), size), '\n');
  const auto patterns = bailiff::PathPattern::Parse(lines.first, "/w", "/h");
  const std::string path =
      bailiff::CleanPath(bailiff::JoinPath("/w", lines.second.substr(0, 256)));
  if (!patterns.ok() || path == "/") return 0;
  constexpr auto kAny = bailiff::LetterCase::kAny;
  for (const bailiff::PathPattern& pattern : *patterns) {
    if (pattern.Matches(path, kAny) &&
        !(pattern.MayMatchName(bailiff::BaseName(path), kAny) &&
          pattern.LeadsInto(bailiff::DirName(path), kAny))) {
      std::abort();
    }
  }
  return 0;
}
