#include "services/diff/unified_diff.h"

#include <random>

#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff::diff {
namespace {

TEST(UnifiedDiffTest, GitCanApplyIt) {
  const Scratch scratch;
  std::mt19937 random(3);
  const auto make_text = [&](size_t lines, unsigned variety) {
    std::string text;
    for (size_t i = 0; i < lines; ++i) {
      absl::StrAppend(&text, random() % variety == 0 ? random() % 9 : i % 5,
                      "\n");
    }
    return text + (random() % 4 == 0 ? "end" : "");
  };
  std::string patch;
  std::vector<std::string> wanted;
  for (int i = 0; i < 100; ++i) {
    // The first has more edits than are searched for.
    const std::string before = make_text(i == 0 ? 3000 : random() % 40, 8);
    wanted.push_back(make_text(i == 0 ? 3000 : random() % 40, i % 8 + 1) + "x");
    scratch.Write(absl::StrCat("ws/", i), before);
    absl::StrAppend(&patch, "--- a/", i, "\n+++ b/", i, "\n",
                    UnifiedDiff(before, wanted.back()));
  }
  scratch.Setup("git apply " + scratch.Write("patch", patch));
  for (int i = 0; i < 100; ++i) {
    EXPECT_EQ(scratch.Read(absl::StrCat("ws/", i)), wanted[i]);
  }
  EXPECT_EQ(UnifiedDiff("a\nb\nc\n", "b\nc\nd\n"),
            "@@ -1,3 +1,3 @@\n-a\n b\n c\n+d\n");
}

}  // namespace
}  // namespace bailiff::diff
