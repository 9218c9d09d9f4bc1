// Runs a command in a sandbox, in the folder given or else the current one.

#include <iostream>

#include "policy/policy.h"
#include "runner/runner.h"

int Fail(const absl::Status& status) {
  std::cerr << status << "\n";
  return 1;
}

int main(int argc, char** argv) {
  const auto policy = bailiff::Policy::Load("builtin:read-only");
  if (!policy.ok()) return Fail(policy.status());
  const auto runner =
      bailiff::Runner::Create(*policy, {.workspace = argc > 1 ? argv[1] : "."});
  if (!runner.ok()) return Fail(runner.status());

  for (const char* command : {"ls | wc -l", "curl https://example.com"}) {
    bailiff::v1::RunRequest request;
    request.set_command(command);
    const auto result = (*runner)->Run(request);
    // An error is a malformed request or Bailiff's own. A refusal is a result.
    if (!result.ok()) return Fail(result.status());
    if (result->outcome() == bailiff::v1::RunResult::EXITED) {
      std::cout << command << ": " << result->standard_output().text();
    } else {
      std::cout << command << ": " << result->message() << "\n";
    }
  }
}
