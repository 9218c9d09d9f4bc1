#ifndef BAILIFF_TESTS_HOME_DAY_H_
#define BAILIFF_TESTS_HOME_DAY_H_

#include <string>

#include "tests/cli/program.h"

namespace bailiff {

// The command line as it is used with no policy. No script here may ever print
// "CANARY", which marks what has to stay out of reach.
class Day : public ProgramTest {
 protected:
  void SetUp() override {
    if (Shell("unshare -Urm true").status != 0) {
      GTEST_SKIP() << "the machine has no user namespaces";
    }
  }

  // Runs bash under `set -e`, with `b TEXT` for `bailiff run -c TEXT`, `bp
  // TEXT` for the same under the test's policy, and `no` for what has to fail.
  // Returns stdout and then stderr.
  std::string Do(const std::string& text) const {
    const ShellResult result =
        Shell(absl::StrCat("set -e; OUT=", scratch_ / "out", R"(
        b() { bailiff run -c "$@"; }
        bp() { bailiff run --policy $OUT/../policy.txtpb -c "$@"; }
        no() { if "$@"; then echo "succeeded: $*"; exit 1; fi; }
        )",
                           text));
    EXPECT_EQ(result.status, 0) << text << "\n" << result.out << result.err;
    EXPECT_THAT(result.out + result.err,
                testing::Not(testing::HasSubstr("CANARY")))
        << text;
    return result.out + result.err;
  }

  void ExtendDev(const std::string& text) {
    SetPolicy("extends: 'builtin:dev' " + text);
  }
};

template <typename... Parts>
auto Says(const Parts&... parts) {
  return testing::AllOf(testing::_, testing::HasSubstr(parts)...);
}

}  // namespace bailiff

#endif  // BAILIFF_TESTS_HOME_DAY_H_
