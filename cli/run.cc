#include <cstdlib>
#include <memory>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "agents/ticket.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "cli/approval_prompt.h"
#include "cli/console/console.h"
#include "cli/console/signals.h"
#include "cli/exit_status.h"
#include "cli/jobs/attach.h"
#include "cli/report.h"
#include "cli/request_flags.h"
#include "cli/runner_flags.h"
#include "cli/stage.h"
#include "cli/subcommands.h"

namespace bailiff::cli {
namespace {

constexpr char kRunFooter[] = R"(Exit status: the command's own, or
  124  time limit      126  refused      130    cancelled
  125  Bailiff failed  127  not found    128+n  signal n, or another limit

Examples:
  bailiff run -- git log -3
  bailiff run --timeout 5m -c 'npm ci && npm test'
  bailiff run --review -- npm run format)";

// Copies the command's output to this program's, and remembers why it could
// not.
class PassThrough {
 public:
  absl::Status Write(const v1::OutputChunk& chunk) {
    const auto screen = HoldScreen();
    absl::Status status = chunk.stream() == v1::STDERR
                              ? PrintToStderr(chunk.data())
                              : Print(chunk.data());
    const absl::MutexLock lock(&mutex_);
    failure_.Update(status);
    return status;
  }

  absl::Status failure() {
    const absl::MutexLock lock(&mutex_);
    return failure_;
  }

 private:
  absl::Mutex mutex_;
  absl::Status failure_;
};

void LeaveShortly() {
  absl::StatusOr<std::thread> timer = StartThread([] {
    absl::SleepFor(absl::Seconds(2));
    std::_Exit(kExitCancelled);
  });
  if (timer.ok()) timer->detach();
}

}  // namespace

absl::StatusOr<int> RunCommand(Flags& flags) {
  flags.Describe("[OPTIONS] (-c TEXT | -- ARGV...)", kRunFooter);
  RunnerFlags where(flags);
  bool json = false;
  flags.Switch("--json", "Print the result as JSON, with the output in it",
               json);
  bool terminal = false;
  flags.Switch("--pty", "Run it in a terminal; with no command, a shell",
               terminal);
  bool dry_run = false;
  flags.Switch("--dry-run", "List what it changes, and keep none of it",
               dry_run);
  bool review = false;
  flags.Switch("--review", "Show a diff of what it changes, and ask", review);
  std::optional<std::string> hooked;
  flags.Text({"--hooked", "HOW", "Marks a line that bailiff hook wrote"},
             hooked);
  RequestFlags what(flags);
  RETURN_IF_ERROR(flags.Parse());
  if (hooked) {
    // Never the terminal: at an agent's, the model types.
    ASSIGN_OR_RETURN(ApprovalCallback approve,
                     agents::RedeemTicket(Host::Current(), flags.words()));
    where.SetApprover(std::move(approve));
  }
  ASSIGN_OR_RETURN(v1::RunRequest request, what.Build(where, terminal));
  if (int{dry_run} + int{review} + int{terminal} > 1) {
    return flags.UsageError("give only one of --dry-run, --review and --pty");
  }
  request.set_staged(dry_run || review);
  // A subagent's `cd` must not move the agent that shares its resident.
  if (hooked) request.set_caller_directory(where.CurrentFolder());
  if (terminal) {
    if (json) return flags.UsageError("--pty cannot be used with --json");
    return RunInTerminal(where, request);
  }
  ASSIGN_OR_RETURN(const Signals signals, Signals::Watch());
  ASSIGN_OR_RETURN(const Policy policy, where.LoadPolicy());
  SharedKeyboard keyboard(hooked ? nullptr : &policy);
  RunOptions options{.stop = signals.token(),
                     .patient_listener = true,
                     .publish_ports = true,
                     .input = keyboard.input()};
  const auto output = std::make_shared<PassThrough>();
  if (!json) {
    request.mutable_limits()->set_keep_output_bytes(0);
    options.listener = [output](const v1::OutputChunk& chunk) {
      return output->Write(chunk);
    };
  }
  ASSIGN_OR_RETURN(v1::RunResult result,
                   where.Run(request, std::move(options)));
  keyboard.Close();

  // The command is gone, and only a reader can hold up what is left.
  const std::stop_callback on_signal(signals.token(), &LeaveShortly);
  if (where.uses_default_policy()) SayIfReduced(result.guarantees());
  absl::Status failure = json ? PrintJson(result) : output->failure();
  if (!json) {
    // The failure itself says more than the outcome that it caused.
    if (!failure.ok()) {
      result.set_outcome(v1::RunResult::EXITED);
      result.clear_message();
    }
    SayPublishedPorts(result.published_ports());
    SayResult(result);
  }
  if (result.has_stage()) {
    ASSIGN_OR_RETURN(Runner* const runner, where.Open());
    failure.Update(
        review ? ReviewStage(runner->stages(), result.stage(), signals.token())
               : ListAndDiscard(runner->stages(), result.stage()));
  }
  RETURN_IF_ERROR(failure);
  return ExitStatusOf(result);
}

}  // namespace bailiff::cli
