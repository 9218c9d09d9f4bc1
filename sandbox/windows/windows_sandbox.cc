#include "sandbox/windows/windows_sandbox.h"

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <utility>

#include "base/clock.h"
#include "base/fs/remove.h"
#include "base/fs/wine.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "sandbox/windows/access/access_plan.h"
#include "sandbox/windows/access/home.h"
#include "sandbox/windows/access/pins.h"
#include "sandbox/windows/access/restricted_token.h"
#include "sandbox/windows/access/security.h"
#include "sandbox/windows/access/volumes.h"
#include "sandbox/windows/access/window_station.h"
#include "sandbox/windows/desktop.h"
#include "sandbox/windows/input_relay.h"
#include "sandbox/windows/job_object.h"
#include "sandbox/windows/known_failures.h"
#include "sandbox/windows/output_pipe.h"
#include "sandbox/windows/process.h"
#include "sandbox/windows/pseudo_console.h"
#include "sandbox/windows/report.h"
#include "sandbox/windows/wine.h"

namespace bailiff::win32 {
namespace {

// A process that the host started meanwhile may have inherited a pipe, whose
// end then never comes.
constexpr absl::Duration kDrainPatience = absl::Seconds(2);
constexpr absl::Duration kNoticeInterval = absl::Seconds(1);

class HostNetwork final : public InsideNetwork {
 public:
  explicit HostNetwork(int64_t tree) : tree_(tree) {}

  absl::StatusOr<Handle> MakeSocket(int, int, int) override {
    return absl::UnimplementedError("commands use the host's network");
  }
  int64_t init_pid() const override { return tree_; }

 private:
  const int64_t tree_;
};

class WindowsSandbox final : public Sandbox {
 public:
  WindowsSandbox(SandboxSite site, internal::SandboxSpec spec, JobObject job,
                 Handle wake)
      : site_(std::move(site)),
        spec_(std::move(spec)),
        job_(std::move(job)),
        wake_(std::move(wake)) {}

  ~WindowsSandbox() override {
    const bool empty = ended_ || job_.KillAndWait().ok();
    for (OutputPipe& pipe : pipes_) pipe.Close();
    if (console_ != nullptr) console_->Close();
    // A living process could swap a folder for a junction meanwhile.
    if (!empty) return;
    for (const std::string& folder : own_folders_)
      fs::RemoveTree(folder).IgnoreError();
  }

  absl::StatusOr<v1::Guarantees> AwaitReady(absl::Time,
                                            std::stop_token) override {
    return DescribeGuarantees(site_.level,
                              restricted() && !UnconfinedDrives().empty());
  }

  bool has_own_network() const override { return false; }

  std::shared_ptr<InsideNetwork> network() override {
    return std::make_shared<HostNetwork>(TreeId(job_.handle()));
  }

  absl::Status Start(internal::CommandSpec command, Input input) override {
    // First: new access entries count as a change to a file.
    const absl::StatusOr<std::vector<Handle>> pins = HoldPins(command);
    if (!pins.ok())
      return FailLaunch(v1::PIN_MISMATCH, pins.status().message());
    std::string run_sid;
    Handle token;
    if (restricted()) {
      const absl::Status runs = CheckRunsUnderToken(command.program());
      if (!runs.ok()) return FailExec(command, runs);
      ASSIGN_OR_RETURN(run_sid, RandomName());
      run_sid = CapabilitySid(run_sid);
      ASSIGN_OR_RETURN(token, Confine(run_sid));
    }
    RETURN_IF_ERROR(Furnish(run_sid, command));
    ASSIGN_OR_RETURN(desktop_, PrivateDesktop::Create(run_sid));
    Started started;
    ASSIGN_OR_RETURN(
        const std::vector<Handle> streams,
        ConnectStreams(std::move(input), command.merge_stderr(), started));
    Surroundings surroundings{job_, token, desktop_.name, console_->native()};
    for (const Handle& stream : streams) {
      surroundings.streams.push_back(Raw(stream));
    }
    absl::StatusOr<Process> process =
        StartProcess(command, std::move(surroundings));
    if (!process.ok()) return FailExec(command, process.status());
    process_ = std::move(process->handle);
    started.pid = process->id;
    events_.emplace_back(std::move(started));
    return absl::OkStatus();
  }

  absl::StatusOr<Event> Next(const Wait& wait) override {
    while (events_.empty()) RETURN_IF_ERROR(WaitOnce(wait));
    Event event = std::move(events_.front());
    events_.pop_front();
    return event;
  }

  // There is no exec guard, so nothing is ever asked.
  void Rule(uint64_t, ExecAction) override {}
  void Reinspect(uint64_t) override {}

  void Cover(const std::vector<internal::Mask>& masks) override {
    if (!restricted() || ended_) return;
    spec_.mutable_masks()->Add(masks.begin(), masks.end());
    mask_lost_.Update(HoldAccess().status());
    if (!mask_lost_.ok()) Kill();
  }

  void Terminate() override {
    if (console_ != nullptr) console_->HangUp();
  }

  void Kill() override {
    killed_ = true;
    job_.Kill();
  }

  void Wake() override { SetEvent(Raw(wake_)); }

 private:
  enum PipeIndex : uint8_t { kStdout, kStderr, kUnseenScreen, kPipeCount };

  bool restricted() const { return site_.level == v1::REDUCED; }

  absl::StatusOr<AccessPlan> HoldAccess() {
    ASSIGN_OR_RETURN(AccessPlan plan, AccessPlan::For(spec_, site_.runner_sid));
    RETURN_IF_ERROR(site_.journal.Hold(plan.entries));
    return plan;
  }

  absl::StatusOr<Handle> Confine(const std::string& run_sid) {
    ASSIGN_OR_RETURN(AccessPlan plan, HoldAccess());
    plan.capabilities.push_back(site_.runner_sid);
    plan.capabilities.push_back(site_.folders.temp_capability());
    plan.capabilities.push_back(WindowStationSid());
    // Without the entries a command may still run, and the result tells.
    station_guarded_ = GuardWindowStation();
    return MakeRestrictedToken(run_sid, plan.capabilities);
  }

  absl::Status Furnish(const std::string& run_sid,
                       internal::CommandSpec& command) {
    ASSIGN_OR_RETURN(const std::string home,
                     site_.folders.Make("home-", run_sid));
    own_folders_.push_back(home);
    RETURN_IF_ERROR(
        MoveIn(spec_, home, site_.folders.temp(), restricted(), command));
    if (!restricted()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::string modules,
                     site_.folders.Make("python-", ""));
    own_folders_.push_back(modules);
    return AdaptPython(modules, command);
  }

  // Returns the command's three streams, or none if they are the console's.
  absl::StatusOr<std::vector<Handle>> ConnectStreams(Input input,
                                                     bool merge_stderr,
                                                     Started& started) {
    const auto* const terminal = std::get_if<InputTerminal>(&input);
    ASSIGN_OR_RETURN(const Handle screen,
                     pipes_[terminal ? kStdout : kUnseenScreen].Connect());
    ASSIGN_OR_RETURN(
        console_, PseudoConsole::Create(
                      terminal ? terminal->size : v1::TerminalSize(), screen));
    if (terminal != nullptr) {
      started.terminal = console_;
      ASSIGN_OR_RETURN(started.input, console_->Keyboard());
      return UnderWine() ? WineConsoleStreams() : std::vector<Handle>();
    }
    std::vector<Handle> streams(3);
    if (std::holds_alternative<InputPipe>(input)) {
      ASSIGN_OR_RETURN(Pipe pipe, Pipe::Create());
      started.input = std::move(pipe.write);
      streams[0] = std::move(pipe.read);
    } else {
      ASSIGN_OR_RETURN(streams[0], relay_.Connect(std::move(input)));
    }
    ASSIGN_OR_RETURN(streams[1], pipes_[kStdout].Connect());
    ASSIGN_OR_RETURN(streams[2], merge_stderr
                                     ? Handle::Duplicate(streams[1].get())
                                     : pipes_[kStderr].Connect());
    return streams;
  }

  absl::Status FailExec(const internal::CommandSpec& command,
                        const absl::Status& why) {
    return FailLaunch(
        v1::EXEC_FAILED,
        absl::StrCat("cannot start ", ToWindowsPath(command.program()), ": ",
                     why.message(), WhyItMayNotStart(command.program())));
  }

  absl::Status FailLaunch(v1::Reason reason, absl::string_view message) {
    for (OutputPipe& pipe : pipes_) pipe.Close();
    ended_ = true;
    events_.emplace_back(LaunchFailed{reason, ToValidUtf8(message)});
    events_.emplace_back(Ended{});
    return absl::OkStatus();
  }

  // Queues at most one event.
  absl::Status WaitOnce(const Wait& wait) {
    // The first that is signalled wins, so a flood of output starves none.
    std::vector<HANDLE> sources = {Raw(wake_)};
    if (process_.valid()) sources.push_back(Raw(process_));
    // Nor may a watch that is always ready.
    if (wait.watched != Handle::kInvalid) sources.push_back(Raw(wait.watched));
    const bool skip_watch = std::exchange(just_watched_, false);
    if (skip_watch && wait.watched != Handle::kInvalid) sources.pop_back();
    const size_t first_pipe = sources.size();
    const std::vector<size_t> reading = BeginReads(wait.output, sources);

    const bool draining = ended_ && wait.output;
    const absl::Time now = SteadyNow();
    absl::Time until = skip_watch ? now : wait.deadline;
    if (!ended_) until = std::min(until, notices_due_);
    if (draining) until = reading.empty() ? now : std::min(until, drained_at_);
    const DWORD signalled = WaitForMultipleObjects(
        sources.size(), sources.data(), FALSE, MillisecondsUntil(until, now));
    if (signalled == WAIT_FAILED) return LastError("wait for the command");
    if (!ended_ && SteadyNow() >= notices_due_) {
      job_.ReadNotices();
      notices_due_ = SteadyNow() + kNoticeInterval;
    }

    if (signalled != WAIT_TIMEOUT && signalled >= first_pipe) {
      TakeOutput(reading[signalled - first_pipe]);
    } else if (signalled == 0) {
      events_.emplace_back(Woken{});
    } else if (signalled != WAIT_TIMEOUT) {
      if (sources[signalled] == Raw(process_)) return NoteEnd();
      just_watched_ = true;
      events_.emplace_back(Watched{});
    } else if (draining && (reading.empty() || SteadyNow() >= drained_at_)) {
      events_.emplace_back(Drained{});
    }
    if (events_.empty() && SteadyNow() >= wait.deadline) {
      events_.emplace_back(Woken{});
    }
    return absl::OkStatus();
  }

  // Adds each pipe's event to `sources`, and returns which they are. The pipes
  // take turns at coming first.
  std::vector<size_t> BeginReads(bool output, std::vector<HANDLE>& sources) {
    std::vector<size_t> reading;
    ++turn_;
    for (size_t i = 0; i < kPipeCount; ++i) {
      const size_t index = (turn_ + i) % kPipeCount;
      if (!output && index != kUnseenScreen) continue;
      if (const HANDLE done = pipes_[index].BeginRead()) {
        sources.push_back(done);
        reading.push_back(index);
      }
    }
    return reading;
  }

  void TakeOutput(size_t index) {
    const absl::string_view bytes = pipes_[index].Take();
    if (bytes.empty() || index == kUnseenScreen) return;
    if (restricted()) failures_.Read(bytes);
    drained_at_ = SteadyNow() + kDrainPatience;
    events_.emplace_back(
        Output{index == kStdout ? v1::STDOUT : v1::STDERR, bytes});
  }

  // The run ends with the command's own process.
  absl::Status NoteEnd() {
    DWORD exit_code = 0;
    RETURN_IF_ERROR(Check(GetExitCodeProcess(Raw(process_), &exit_code),
                          "read the command's exit code"));
    process_.Close();
    ASSIGN_OR_RETURN(const JobAccount account, job_.KillAndWait());
    ended_ = true;
    v1::RunResult result = DescribeEnd(spec_.limits(), site_.temp_bytes,
                                       account, exit_code, killed_);
    result.set_unread_stdin_bytes(relay_.Finish());
    // A program says why it fails just before it ends.
    for (const OutputPipe& pipe : pipes_) {
      if (restricted()) failures_.Read(pipe.Peek());
    }
    if (restricted()) failures_.Explain(result);
    if (!mask_lost_.ok()) {
      result.set_outcome(v1::RunResult::ABORTED);
      result.set_reason(v1::MASK_LOST);
      result.set_message(ToValidUtf8(absl::StrCat(
          "a file could not be covered again: ", mask_lost_.message())));
    }
    NoteOpenInterface(account, station_guarded_, result);
    // A terminal's output ends only when the console does.
    pipes_[kUnseenScreen].Close();
    console_->HangUp();
    drained_at_ = SteadyNow() + kDrainPatience;
    events_.emplace_back(Ended{std::move(result)});
    return absl::OkStatus();
  }

  const SandboxSite site_;
  internal::SandboxSpec spec_;
  JobObject job_;
  const Handle wake_;
  PrivateDesktop desktop_;
  std::vector<std::string> own_folders_;
  std::array<OutputPipe, kPipeCount> pipes_;
  std::shared_ptr<PseudoConsole> console_;
  InputRelay relay_;
  // Valid while the command runs.
  Handle process_;
  std::deque<Event> events_;
  FailureSpotter failures_;
  absl::Status mask_lost_;
  absl::Time notices_due_ = SteadyNow() + kNoticeInterval;
  absl::Time drained_at_ = absl::InfinitePast();
  size_t turn_ = 0;
  absl::Status station_guarded_ =
      absl::UnavailableError("that needs the REDUCED level");
  bool just_watched_ = false;
  bool killed_ = false;
  bool ended_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Sandbox>> MakeWindowsSandbox(
    SandboxSite site, internal::SandboxSpec spec) {
  ASSIGN_OR_RETURN(JobObject job, JobObject::Create(spec.limits()));
  ASSIGN_OR_RETURN(
      Handle wake,
      Adopt(CreateEventW(nullptr, FALSE, FALSE, nullptr), "make an event"));
  return std::make_unique<WindowsSandbox>(std::move(site), std::move(spec),
                                          std::move(job), std::move(wake));
}

}  // namespace bailiff::win32
