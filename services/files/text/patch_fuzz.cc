// No patch may crash its reader or its applier, and the diff of two texts must
// turn the one into the other. The input is two texts with a NUL between them.

#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/utf8.h"
#include "services/diff/unified_diff.h"
#include "services/files/text/excerpts.h"
#include "services/files/text/patch.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace bailiff::file_ops;
  const std::pair<std::string, std::string> texts = absl::StrSplit(
      absl::string_view(reinterpret_cast<const char*>(data), size),
      absl::MaxSplits('\0', 1));
  const auto& [first, second] = texts;
  if (const auto patch = ReadPatch(first); patch.ok()) {
    for (const FilePatch& file : *patch) {
      if (file.old_path.empty() && file.new_path.empty()) std::abort();
      const auto applied = ApplyHunks(second, file);
      if (!bailiff::IsValidUtf8(applied.status().message())) std::abort();
    }
  }
  if (!bailiff::IsValidUtf8(ShortDiff(first, second))) std::abort();
  if (first == second || absl::StrContains(second, '\0')) return 0;
  const auto patch =
      ReadPatch("diff --git a/f b/f\nindex 1..2\n--- a/f\n+++ b/f\n" +
                bailiff::diff::UnifiedDiff(first, second));
  if (!patch.ok() || patch->size() != 1 ||
      ApplyHunks(first, patch->front()).value_or(first) != second) {
    std::abort();
  }
  return 0;
}
