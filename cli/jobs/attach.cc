// job attach and run --pty.

#include "cli/jobs/attach.h"

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "cli/console/console.h"
#include "cli/console/signals.h"
#include "cli/exit_status.h"
#include "cli/jobs/job_flags.h"
#include "cli/jobs/job_streams.h"
#include "cli/jobs/terminal.h"
#include "cli/report.h"
#include "cli/subcommands.h"
#include "serve/stdio/channel.h"

namespace bailiff::cli {
namespace {

constexpr char kJobAttachFooter[] =
    R"(It shows the last screenful of output first. Exit status: 0 after detaching,
which leaves the job running, or what run would have given once the job ends.)";

constexpr char ControlKey(char key) { return static_cast<char>(key & 0x1f); }

absl::Status ReadDetachKey(const std::string& text, std::optional<char>& key) {
  const std::string name = absl::AsciiStrToUpper(text);
  absl::string_view rest = name;
  if (name == "NONE") {
    key.reset();
  } else if (absl::ConsumePrefix(&rest, "CTRL-") && rest.size() == 1 &&
             rest[0] >= '@' && rest[0] <= '_') {
    key = ControlKey(rest[0]);
  } else {
    return absl::InvalidArgumentError(
        absl::StrCat("'", text, "' is neither a key such as ctrl-a, nor none"));
  }
  return absl::OkStatus();
}

struct RelayOptions {
  std::string job_id;
  // Unset, all of the job's output is shown.
  std::optional<uint64_t> last_lines;
  // It counts only when typed at a terminal.
  std::optional<char> detach_key;
  // Whether the end of stdin is typed into the job as the end-of-file key.
  bool pass_end_of_input = false;
};

enum class RelayEnd : uint8_t { kJobEnded, kDetached, kSignalled, kReaderGone };

void MatchOwnSize(Jobs& jobs, const std::string& job_id) {
  const std::optional<v1::TerminalSize> size = OwnTerminalSize();
  if (!size) return;
  v1::ResizeTerminalRequest request;
  request.set_job_id(job_id);
  *request.mutable_size() = *size;
  // It fails when the job has ended, which the output shows too.
  jobs.ResizeTerminal(request).IgnoreError();
}

// Returns whether the detach key was typed.
bool ForwardKeys(Jobs& jobs, const RelayOptions& options,
                 serve::Channel& console, const std::stop_token& stop) {
  v1::WriteInputRequest request;
  request.set_job_id(options.job_id);
  std::array<char, 4096> buffer{};
  while (const size_t count = console.Read(buffer)) {
    const absl::string_view keys(buffer.data(), count);
    const size_t detach =
        options.detach_key ? keys.find(*options.detach_key) : keys.npos;
    request.set_data(std::string(keys.substr(0, detach)));
    // The detach key must still work when the job takes no input.
    if (detach != 0) SendInput(jobs, request, stop).IgnoreError();
    if (detach != keys.npos) return true;
  }
  if (options.pass_end_of_input && !stop.stop_requested()) {
    request.clear_data();
    request.set_close(true);
    SendInput(jobs, request, stop).IgnoreError();
  }
  return false;
}

// Joins this program's terminal to a job's: keys, output and size. It returns
// with the terminal as it was.
absl::StatusOr<RelayEnd> RelayTerminal(Jobs& jobs, const RelayOptions& options,
                                       const Signals& signals) {
  ASSIGN_OR_RETURN(const auto console, serve::Channel::Open(kStdin, kStdout));
  std::stop_source over;
  const std::stop_callback on_over(over.get_token(), [&] { console->Break(); });
  const std::stop_callback on_signal(signals.token(),
                                     [&] { over.request_stop(); });

  const RawMode raw;
  signals.OnResize([&] { MatchOwnSize(jobs, options.job_id); });
  MatchOwnSize(jobs, options.job_id);
  RelayOptions for_keys = options;
  if (!raw.active()) for_keys.detach_key.reset();
  bool detached = false;
  absl::StatusOr<std::thread> keys = StartThread([&] {
    detached = ForwardKeys(jobs, for_keys, *console, over.get_token());
    if (detached) over.request_stop();
  });
  if (!keys.ok()) {
    signals.OnResize(nullptr);
    return keys.status();
  }

  v1::ReadOutputRequest from;
  from.set_job_id(options.job_id);
  if (options.last_lines) from.set_last_lines(*options.last_lines);
  const absl::Status status = CopyOutput(
      jobs, from, true,
      [&](const auto& chunk) { return console->Write(chunk.data()); },
      over.get_token());
  over.request_stop();
  keys->join();
  signals.OnResize(nullptr);

  if (status.ok()) return RelayEnd::kJobEnded;
  if (signals.token().stop_requested()) return RelayEnd::kSignalled;
  if (detached) return RelayEnd::kDetached;
  if (absl::IsCancelled(status)) return RelayEnd::kReaderGone;
  return status;
}

absl::StatusOr<int> RelayToEnd(Jobs& jobs, const RelayOptions& options,
                               const Signals& signals) {
  ASSIGN_OR_RETURN(const RelayEnd end, RelayTerminal(jobs, options, signals));
  if (end == RelayEnd::kSignalled) return kExitCancelled;
  if (end == RelayEnd::kReaderGone) return kExitReaderGone;
  if (end == RelayEnd::kDetached) {
    PrintToStderr("\n").IgnoreError();
    Say(absl::StrCat("detached, and job ", options.job_id, " goes on"));
    return 0;
  }
  v1::WaitJobRequest request;
  request.set_job_id(options.job_id);
  ASSIGN_OR_RETURN(const v1::WaitJobResponse response,
                   jobs.WaitJob(request, signals.token()));
  SayJobEnd(response.job());
  return ExitStatusOf(response.job().result());
}

}  // namespace

absl::StatusOr<int> RunInTerminal(const RunnerFlags& where,
                                  const v1::RunRequest& run) {
  ASSIGN_OR_RETURN(const Policy policy, where.LoadPolicy());
  // Its destructor ends the job, however this function returns.
  ASSIGN_OR_RETURN(const std::unique_ptr<Runner> runner,
                   Runner::Create(policy, where.Options()));
  ASSIGN_OR_RETURN(const Signals signals, Signals::Watch());
  v1::StartJobRequest request;
  *request.mutable_run() = run;
  *request.mutable_terminal() = OwnTerminalSize().value_or(v1::TerminalSize());
  ASSIGN_OR_RETURN(const v1::StartJobResponse response,
                   runner->jobs().StartJob(request, signals.token()));
  if (const v1::RunResult* failure = WhyNotStarted(response)) {
    SayResult(*failure);
    return ExitStatusOf(*failure);
  }
  SayJobStart(response.job(), where.uses_default_policy());
  return RelayToEnd(runner->jobs(),
                    {.job_id = response.job().id(), .pass_end_of_input = true},
                    signals);
}

absl::StatusOr<int> JobAttachCommand(Flags& flags) {
  JobFlags job(flags, kJobAttachFooter);
  RelayOptions options{.detach_key = ControlKey(']')};
  flags.Value(
      {"--detach-key", "KEY", "Such as ctrl-a, or none (default: ctrl-])"},
      [&](const std::string& text) {
        return ReadDetachKey(text, options.detach_key);
      });
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(const v1::GetJobResponse response,
                   job.jobs().GetJob(job.NewRequest<v1::GetJobRequest>()));
  if (!response.job().has_terminal()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "job ", job.id(),
        " has no terminal. Use job logs --follow, or start it with --pty"));
  }
  options.job_id = job.id();
  options.last_lines =
      OwnTerminalSize().value_or(response.job().terminal()).rows();
  ASSIGN_OR_RETURN(const Signals signals, Signals::Watch());
  if (options.detach_key && OwnTerminalSize()) {
    Say(absl::StrCat(
        "to detach, type ctrl-",
        std::string(1, absl::ascii_tolower(*options.detach_key + '@'))));
  }
  return RelayToEnd(job.jobs(), options, signals);
}

}  // namespace bailiff::cli
