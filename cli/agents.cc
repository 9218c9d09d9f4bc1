#include <cstdlib>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "agents/hook/hook.h"
#include "agents/setup/liveness.h"
#include "agents/setup/setup.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "base/utf8.h"
#include "cli/console/console.h"
#include "cli/own_program.h"
#include "cli/subcommands.h"

namespace bailiff::cli {
namespace {

// The one status that blocks a call in every agent.
constexpr int kExitBlock = 2;
// Well within the agents' limit, after which Gemini CLI would run the command.
constexpr absl::Duration kHookTimeLimit = absl::Seconds(45);
constexpr size_t kMostHookBytes = size_t{64} << 20;

constexpr char kAgentHelp[] = "claude, codex, gemini or opencode";

constexpr char kSetupFooter[] =
    R"(It edits your own settings for the agent, keeps all that is there, and says
what it changed. The policy is $XDG_CONFIG_HOME/bailiff/policy.txtpb.
Exit status: 0 if the hook is live or removed, else 125.

Example:
  bailiff setup claude)";

constexpr char kHookFooter[] =
    R"(The agent runs this before it uses a tool, with the call as JSON on stdin.
Exit status: 0 with an answer on stdout, or 2, which blocks the call.)";

absl::Status AnswerOnStdout(Flags& flags) {
  flags.Describe("AGENT [FLAGS]", kHookFooter);
  bool prompted = false;
  flags.Switch("--prompted", "The agent is about to ask its user", prompted);
  const Host host = Host::Current();
  std::string policy = agents::AgentPolicyFile(host);
  flags.Text({"--policy", "FILE", "The policy for agents"}, policy);
  std::string state = host.StateDirectory();
  flags.Text(
      {"--state", "DIR", "Block the call unless this is the state folder"},
      state);
  std::string name;
  flags.Positional("AGENT", kAgentHelp, name);
  RETURN_IF_ERROR(flags.Parse());
  RETURN_IF_ERROR(agents::CheckHooksWork(host));
  if (!IsAbsolute(policy))
    return flags.UsageError("--policy needs an absolute path");
  // The line that the hook writes finds its ticket by the same variables. A
  // flag there would let a model bring tickets of its own.
  if (state != host.StateDirectory()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the state folder is ", state,
        ", but the agent's XDG_STATE_HOME or HOME makes it ",
        host.StateDirectory(),
        ". If the user meant to move it, they run: bailiff setup ", name));
  }
  ASSIGN_OR_RETURN(const agents::Agent* agent, agents::FindAgent(name));
  ASSIGN_OR_RETURN(std::thread timer, StartThread([] {
                     absl::SleepFor(kHookTimeLimit);
                     Say("the hook took too long, so the call is blocked");
                     std::_Exit(kExitBlock);
                   }));
  timer.detach();
  ASSIGN_OR_RETURN(const Handle input, Handle::Duplicate(kStdin));
  ASSIGN_OR_RETURN(const std::string message, ReadToEnd(input, kMostHookBytes));
  if (prompted) return agents::NotePrompt(*agent, host, message);
  ASSIGN_OR_RETURN(
      const std::string answer,
      agents::AnswerHook(*agent, host, OwnProgram(), policy, message));
  return Print(answer);
}

absl::Status SayHowItStands(const agents::Agent& agent, const Host& host) {
  const v1::Feature hook = agents::ReportHook(agent, host, "");
  if (!hook.available()) {
    return absl::FailedPreconditionError("the hook is " + hook.detail());
  }
  return Print(absl::StrCat("From its next start, ", agent.title,
                            " runs its commands in Bailiff, under ",
                            EscapeForDisplay(agents::AgentPolicyFile(host)),
                            ".\nNot covered: ", agent.not_covered, ".\n"));
}

}  // namespace

absl::StatusOr<int> HookCommand(Flags& flags) {
  const absl::Status status = AnswerOnStdout(flags);
  if (status.ok()) return 0;
  if (!flags.help().empty()) return status;
  SayLines(absl::StrCat("the hook failed, so the call is blocked: ",
                        status.message()));
  return kExitBlock;
}

absl::StatusOr<int> SetupCommand(Flags& flags) {
  flags.Describe("AGENT [--remove]", kSetupFooter);
  std::string name;
  flags.Positional("AGENT", kAgentHelp, name);
  bool remove = false;
  flags.Switch("--remove", "Undo it. The policy stays", remove);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(const agents::Agent* agent, agents::FindAgent(name));
  const Host host = Host::Current();
  ASSIGN_OR_RETURN(const std::vector<agents::Change> changes,
                   remove ? agents::PlanRemoval(*agent, host)
                          : agents::PlanSetup(*agent, host, OwnProgram()));
  for (const agents::Change& change : changes) {
    RETURN_IF_ERROR(change.Make());
    if (change.what.empty()) continue;
    Print(absl::StrCat(EscapeForDisplay(change.path), ": ", change.what, "\n"))
        .IgnoreError();
  }
  if (changes.empty()) {
    RETURN_IF_ERROR(
        Print(absl::StrCat("Nothing to change: ", agent->title,
                           remove ? " is not" : " is already", " set up.\n")));
  }
  if (!remove) RETURN_IF_ERROR(SayHowItStands(*agent, host));
  return 0;
}

}  // namespace bailiff::cli
