// usage: run_command [WORKSPACE [COMMAND...]]

#include <iostream>
#include <string>
#include <vector>

#include "bailiff/bailiff.hpp"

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

  std::vector<std::string> commands = {"ls | wc -l",
                                       "curl https://example.com"};
  if (argc > 2) commands.assign(argv + 2, argv + argc);
  for (const std::string& command : commands) {
    bailiff::v1::RunRequest request;
    request.set_command(command);
    const auto result = (*runner)->Run(request);
    // An error is a malformed request or Bailiff's own. A refusal is a result.
    if (!result.ok()) return Fail(result.status());
    if (result->outcome() == bailiff::v1::RunResult::EXITED) {
      std::cout << command << ": " << result->standard_output().text();
      std::cerr << result->standard_error().text();
    } else {
      std::cout << command << ": " << result->message() << "\n";
    }
  }
}
