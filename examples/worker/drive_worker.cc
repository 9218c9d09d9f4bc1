// Gives a task to another agent's command line, and reads what came of it.
//
//   drive_worker POLICY SHA256 plain|claude TASK PROGRAM [ARGUMENT...]
//
// POLICY is "builtin:NAME" or an absolute path. On top of it, PROGRAM is
// allowed and pinned to SHA256. It runs in the current folder, and reads TASK
// on stdin.

#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "examples/worker/envelope.h"
#include "runner/runner.h"

namespace example {
namespace {

constexpr Usage kLimits = {.cost_usd = 2, .tokens = 1'000'000};

absl::StatusOr<bailiff::Policy> Pinning(const std::string& base,
                                        const std::string& program,
                                        const std::string& sha256) {
  bailiff::v1::Policy policy;
  policy.set_version(1);
  policy.add_extends(base);
  bailiff::v1::Rule& rule = *policy.add_rule();
  rule.set_verdict(bailiff::v1::ALLOW);
  rule.add_program(std::string(bailiff::BaseName(program)));
  bailiff::v1::Pin& pin = *policy.add_pin();
  pin.set_program(rule.program(0));
  pin.add_sha256(sha256);
  return bailiff::Policy::FromProto(policy);
}

absl::StatusOr<Envelope> Drive(const bailiff::Policy& policy, Dialect dialect,
                               const std::string& task,
                               std::vector<std::string> argv) {
  ASSIGN_OR_RETURN(const auto runner,
                   bailiff::Runner::Create(policy, {.workspace = "."}));
  bailiff::v1::ProbeRequest probe;
  probe.add_argv(argv[0]);
  probe.add_argv("--version");
  ASSIGN_OR_RETURN(const auto version, runner->Probe(probe));
  std::cout << "worker: " << version.text() << "\n";
  if (!version.available()) return Envelope{"blocked", version.message()};

  if (dialect == Dialect::kClaudeCode) {
    argv.insert(
        argv.end(),
        {"--print", "--output-format", "json", "--json-schema", kEnvelopeSchema,
         "--max-budget-usd", absl::StrCat(kLimits.cost_usd)});
  }
  bailiff::v1::RunRequest request;
  request.mutable_argv()->Add(argv.begin(), argv.end());
  request.set_stdin_bytes(task);
  *request.mutable_output_contract() = ContractFor(dialect, kLimits);
  ASSIGN_OR_RETURN(const auto result, runner->Run(request));
  return ReadEnvelope(dialect, result);
}

// What a worker wrote is not for a terminal to obey.
void Print(const Envelope& envelope) {
  std::cout << "status: " << envelope.status
            << "\nsummary: " << bailiff::EscapeForDisplay(envelope.summary)
            << "\n";
  for (const std::string& item : envelope.evidence) {
    std::cout << "evidence: " << bailiff::EscapeForDisplay(item) << "\n";
  }
  std::cout << std::setprecision(12) << "usage: " << envelope.usage.cost_usd
            << " USD, " << envelope.usage.tokens << " tokens\n";
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) {
  using example::Dialect;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 5 || (words[2] != "plain" && words[2] != "claude")) {
    std::cerr << "usage: drive_worker POLICY SHA256 plain|claude TASK PROGRAM "
                 "[ARGUMENT...]\n";
    return 2;
  }
  const Dialect dialect =
      words[2] == "claude" ? Dialect::kClaudeCode : Dialect::kPlain;
  const auto policy = example::Pinning(words[0], words[4], words[1]);
  const auto envelope = policy.ok()
                            ? example::Drive(*policy, dialect, words[3],
                                             {words.begin() + 4, words.end()})
                            : policy.status();
  if (!envelope.ok()) {
    std::cerr << envelope.status().message() << "\n";
    return 2;
  }
  example::Print(*envelope);
  return envelope->status == "success" ? 0 : 1;
}
