#include "policy/files/changes/tokens.h"

#include "tests/support/matchers.h"

namespace bailiff {
namespace {

// With a bracket joined on, the whole line would pass for a section's name.
TEST(Tokens, NothingRunsOnFromAHiddenLine) {
  using testing::HasSubstr;
  for (const std::string end : {"\\", "\\\n", "\\\r\n"}) {
    const std::string real = "[token=canary" + end;
    Ledger ledger("/dev/null");
    const std::string shown = HideTokens(real, ledger);
    for (const std::string& written : {shown + "]\n", std::string("]\n")}) {
      const std::string stored = RestoreTokens(written, real, true, ledger);
      EXPECT_THAT(stored, HasSubstr("canary"));
      EXPECT_THAT(HideTokens(stored, ledger), Not(HasSubstr("canary")));
    }
  }
}

}  // namespace
}  // namespace bailiff
