#ifndef BAILIFF_TESTS_NETWORK_NETWORK_TEST_H_
#define BAILIFF_TESTS_NETWORK_NETWORK_TEST_H_

#include <memory>
#include <string>

#include "bailiff/bailiff.hpp"
#include "bailiff/policy.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {

// A runner in a real sandbox, whose policy allows every command.
class NetworkTest : public testing::Test {
 protected:
  absl::Status Configure(const std::string& settings) {
    runner_.reset();
    ASSIGN_OR_RETURN(
        const Policy policy,
        Policy::Parse("version: 1 default_verdict: ALLOW " + settings));
    ASSIGN_OR_RETURN(runner_, Runner::Create(policy, options_));
    return absl::OkStatus();
  }

  absl::StatusOr<v1::RunResult> TryCommand(const std::string& command) {
    v1::RunRequest request;
    request.set_command(command);
    return runner_->Run(request);
  }

  v1::RunResult RunCommand(const std::string& command) {
    const absl::StatusOr<v1::RunResult> result = TryCommand(command);
    EXPECT_OK(result);
    return result.value_or(v1::RunResult());
  }

  // Both streams, and why the command did not run, if it did not.
  static std::string TextOf(const v1::RunResult& result) {
    return result.standard_output().text() + result.standard_error().text() +
           result.message();
  }

  std::string OutputOf(const std::string& command) {
    return TextOf(RunCommand(command));
  }

  Scratch scratch_;
  RunnerOptions options_{.workspace = scratch_ / "ws",
                         .prepared_sandboxes = 0,
                         .host = scratch_.MakeHost()};
  std::unique_ptr<Runner> runner_;
};

}  // namespace bailiff

#endif  // BAILIFF_TESTS_NETWORK_NETWORK_TEST_H_
