#ifndef BAILIFF_TESTS_HARNESS_RUNNER_TEST_BASE_H_
#define BAILIFF_TESTS_HARNESS_RUNNER_TEST_BASE_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bailiff/bailiff.hpp"
#include "testing/matchers.h"
#include "tests/support/machine/machine.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {

// For tests that run real commands in a scratch workspace.
class RunnerTestBase : public testing::Test {
 protected:
  // Every command is allowed, so that only the sandbox stands in its way.
  static constexpr char kAllowAll[] = "default_verdict: ALLOW ";

  // Policy text for exactly this level.
  static std::string AtLevel(v1::Level level);

  // The workspace and host default to the scratch's.
  std::unique_ptr<Runner> MakeRunner(const std::string& policy,
                                     RunnerOptions options = {}) const;

  static v1::RunRequest Shell(const std::string& text);
  static v1::RunRequest Argv(const std::vector<std::string>& words);

  // An error status fails the test.
  static v1::RunResult Finish(Runner& runner, const v1::RunRequest& request,
                              RunOptions options = {});
  // In a runner of its own, with everything allowed and `policy` besides.
  v1::RunResult RunText(const std::string& text,
                        const std::string& policy = "") const;

  Scratch scratch_;
};

// Looks again and again, for up to a minute.
bool Eventually(const std::function<bool()>& condition);

// A number that no other process has in its arguments, fit to give to `sleep`.
std::string NewProcessTag();
int CountProcessesTagged(const std::string& tag);

}  // namespace bailiff

#endif  // BAILIFF_TESTS_HARNESS_RUNNER_TEST_BASE_H_
