#include "services/jobs/live/live_job.h"

#include <algorithm>
#include <utility>

#include "bailiff/jobs.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "services/jobs/live/private_files.h"
#include "services/jobs/live/record_masker.h"
#include "services/jobs/live/waiting.h"

namespace bailiff::jobs {
namespace {

constexpr size_t kMostHeldSaved = 100;
constexpr uint64_t kLeastTurnLogBytes = 16 << 20;

v1::Job::State StateAfter(const v1::RunResult& result) {
  switch (result.outcome()) {
    case v1::RunResult::EXITED:
      return result.exit_code() == 0 ? v1::Job::SUCCEEDED : v1::Job::FAILED;
    case v1::RunResult::TIMED_OUT:
      return v1::Job::TIMED_OUT;
    case v1::RunResult::CANCELLED:
      return v1::Job::STOPPED;
    default:
      return v1::Job::FAILED;
  }
}

}  // namespace

Reply ReplyWith(const absl::Status& status) {
  Reply reply;
  reply.set_error_code(static_cast<int>(status.code()));
  reply.set_error_message(ToValidUtf8(status.message()));
  return reply;
}

absl::Status ErrorOf(const Reply& reply) {
  return {static_cast<absl::StatusCode>(reply.error_code()),
          reply.error_message()};
}

LiveJob::LiveJob(Assignment assignment, std::optional<JobFolder> folder)
    : folder_(std::move(folder)), assignment_(std::move(assignment)) {
  *status_.mutable_job() = assignment_.job();
}

absl::StatusOr<std::shared_ptr<LiveJob>> LiveJob::Create(
    Assignment assignment, std::optional<JobFolder> folder) {
  std::shared_ptr<LiveJob> job(
      new LiveJob(std::move(assignment), std::move(folder)));
  if (!job->folder_) return job;
  const absl::Status made = [&]() -> absl::Status {
    RETURN_IF_ERROR(job->folder_->Create());
    for (const v1::Stream stream : {v1::STDOUT, v1::STDERR, kTurnLog}) {
      ASSIGN_OR_RETURN(job->log(stream).file,
                       OpenForWriting(job->folder_->output(stream)));
    }
    return absl::OkStatus();
  }();
  if (made.ok()) return job;
  job->Abandon();
  return absl::Status(made.code(), absl::StrCat("cannot make the job's files: ",
                                                made.message()));
}

void LiveJob::Abandon() {
  if (folder_) folder_->Remove().IgnoreError();
}

Input LiveJob::ChooseInput() {
  if (assignment_.job().has_terminal()) {
    return InputTerminal{assignment_.job().terminal()};
  }
  if (assignment_.open_input()) return InputPipe{};
  if (!assignment_.has_input()) return NoInput{};
  return InputBytes{std::move(*assignment_.mutable_input())};
}

void LiveJob::Run(Engine& engine, const Hooks& hooks) {
  PlannedRun run;
  run.plan = std::move(*assignment_.mutable_plan());
  run.launch->ParseFromString(assignment_.launch());
  const v1::RedactionPolicy& redaction =
      engine.scope().policy.settings().redact();
  masker_.emplace(redaction, *run.launch,
                  assignment_.job().has_terminal() ||
                      assignment_.open_input() || assignment_.has_input());
  most_turns_ =
      std::max(run.plan.limits().max_output_bytes(), kLeastTurnLogBytes) /
      kTurnBytes;
  if (assignment_.job().has_terminal()) {
    // The output is masked already, but not a secret that is drawn in pieces.
    const std::lock_guard lock(mutex_);
    screen_ = std::make_unique<JobScreen>(
        assignment_.job().terminal(),
        Redactor(redaction, VariablesOf(run.launch->environment())));
  }
  // The logs have it all.
  run.plan.mutable_limits()->set_keep_output_bytes(0);
  Execution execution;
  execution.input = ChooseInput();
  execution.sink = std::bind_front(&LiveJob::OnOutput, this);
  execution.on_started = [&](StartedRun started) {
    OnStarted(std::move(started));
    if (hooks.started) hooks.started();
  };
  execution.on_held = std::bind_front(&LiveJob::OnHeld, this);
  execution.sibling_ports.assign(assignment_.sibling_ports().begin(),
                                 assignment_.sibling_ports().end());
  execution.stop = stop_.get_token();

  absl::StatusOr<v1::RunResult> result =
      assignment_.resident_ticket().empty()
          ? engine.Execute(run, std::move(execution))
          : hooks.in_resident(assignment_.resident_ticket(), run,
                              std::move(execution));
  if (!result.ok()) return Fail(result.status());
  if (hooks.amend) hooks.amend(*result);
  Finish(*std::move(result));
}

void LiveJob::Fail(const absl::Status& why) {
  v1::RunResult result;
  result.set_outcome(Snapshot().job().pid() == 0 ? v1::RunResult::SPAWN_FAILED
                                                 : v1::RunResult::ABORTED);
  result.set_message(ToValidUtf8(why.message()));
  Finish(std::move(result));
}

void LiveJob::OnStarted(StartedRun started) {
  JobStatus status = Snapshot();
  v1::Job& job = *status.mutable_job();
  job.set_state(v1::Job::RUNNING);
  job.set_pid(started.pid);
  job.set_started_us(absl::ToUnixMicros(absl::Now()));
  *job.mutable_guarantees() = std::move(started.guarantees);
  *status.mutable_claim() =
      started.network != nullptr ? started.network->claim() : started.claim;
  *job.mutable_published_ports() = status.claim().published();
  // Without these the job still runs, and its keeper still answers for it.
  if (folder_ && folder_->WriteStatus(status).ok() &&
      !job.published_ports().empty()) {
    folder_->MarkPublisher(assignment_.port_group()).IgnoreError();
  }
  if (started.input.valid()) {
    const std::lock_guard lock(mutex_);
    input_ = std::make_unique<JobInput>(
        std::move(started.input), job.has_terminal(),
        std::move(started.terminal), std::move(*assignment_.mutable_input()));
  }
  Publish(std::move(status));
}

absl::Status LiveJob::Store(v1::Stream stream, absl::string_view bytes) {
  if (bytes.empty()) return absl::OkStatus();
  if (!folder_) {
    const std::lock_guard lock(mutex_);
    std::deque<char>& memory = log(stream).memory;
    memory.insert(memory.end(), bytes.begin(), bytes.end());
    return absl::OkStatus();
  }
  const absl::Status written = WriteAll(log(stream).file.get(), bytes);
  if (written.ok()) return written;
  return {written.code(),
          absl::StrCat("cannot store the job's output: ", written.message())};
}

absl::Status LiveJob::OnOutput(v1::Stream stream, absl::string_view bytes) {
  const std::string turn = order_.Add(stream, bytes.size());
  if (order_.turns() > most_turns_) {
    return absl::ResourceExhaustedError(
        "the order of the job's stdout and stderr takes more room than its "
        "output may");
  }
  RETURN_IF_ERROR(Store(kTurnLog, turn));
  RETURN_IF_ERROR(Store(stream, bytes));
  masker_->AddOutput(bytes, stream == v1::STDERR);
  const std::lock_guard lock(mutex_);
  if (screen_ != nullptr) screen_->Write(bytes);
  v1::Job& job = *status_.mutable_job();
  job.set_stdout_bytes(order_.sizes().out);
  job.set_stderr_bytes(order_.sizes().err);
  job.set_stream_turns(order_.turns());
  job.set_last_line(masker_->LastLine());
  Notify();
  return absl::OkStatus();
}

// The command waits meanwhile, so masking is done once for each path.
void LiveJob::OnHeld(std::vector<v1::Quarantined> held) {
  std::map<std::string, v1::Quarantined> earlier =
      std::exchange(masked_held_, {});
  google::protobuf::RepeatedPtrField<v1::Quarantined> masked;
  for (v1::Quarantined& file : held) {
    if (auto known = earlier.extract(file.path())) {
      *masked.Add() = masked_held_.insert(std::move(known)).position->second;
      continue;
    }
    v1::Quarantined& fresh = masked_held_[file.path()];
    masker_->redactor().MaskFields(file);
    *masked.Add() = fresh = std::move(file);
  }
  {
    const std::lock_guard lock(mutex_);
    status_.mutable_job()->mutable_quarantined()->Swap(&masked);
  }
  // For a job that loses its keeper.
  if (folder_ && held.size() <= kMostHeldSaved) {
    folder_->WriteStatus(Snapshot()).IgnoreError();
  }
}

void LiveJob::Finish(v1::RunResult result) {
  JobStatus last = Snapshot();
  v1::Job& job = *last.mutable_job();
  DropWhatMayBeSecret(job.command(), masker_, result);
  if (masker_) {
    masker_->EndOutput();
    job.set_last_line(masker_->LastLine());
    masker_->redactor().MaskFields(result);
    masker_.reset();
  }
  // A run that Bailiff itself failed at has no list of its own.
  if (result.quarantined().empty()) {
    result.mutable_quarantined()->Swap(job.mutable_quarantined());
  }
  job.clear_quarantined();
  masked_held_.clear();
  job.set_state(StateAfter(result));
  job.set_ended_us(absl::ToUnixMicros(absl::Now()));
  *job.mutable_result() = std::move(result);
  job.clear_published_ports();
  job.clear_guarantees();
  last.clear_claim();
  // Whoever hears of the end may remove the folder, so it is finished first.
  KeepScreen();
  if (folder_) SaveLastStatus(last);
  assignment_ = {};
  Publish(std::move(last));
}

void LiveJob::KeepScreen() {
  std::unique_lock lock(mutex_);
  if (screen_ == nullptr) return;
  LastScreen last = screen_->Last();
  if (!folder_) {
    last_screen_ = std::move(last);
    return;
  }
  lock.unlock();
  // Without it, a reader makes one from the output.
  folder_->WriteScreen(last).IgnoreError();
}

std::optional<LastScreen> LiveJob::last_screen() {
  const std::lock_guard lock(mutex_);
  return last_screen_;
}

void LiveJob::SaveLastStatus(JobStatus last) {
  folder_->UnmarkPublisher(assignment_.port_group());
  if (last.job().stdout_bytes() > 0) Flush(log(v1::STDOUT).file).IgnoreError();
  if (last.job().stderr_bytes() > 0) Flush(log(v1::STDERR).file).IgnoreError();
  if (last.job().stream_turns() > 0) Flush(log(kTurnLog).file).IgnoreError();
  for (StreamLog& stream : logs_) stream.file.Close();
  if (!folder_->WriteStatus(last).ok()) {
    // On a full disk, this much fits in the room that was set aside.
    last.mutable_job()->mutable_result()->clear_violations();
    last.mutable_job()->mutable_result()->clear_quarantined();
    if (!folder_->WriteStatus(last).ok()) return;
  }
  RemoveFile(folder_->socket()).IgnoreError();
}

JobStatus LiveJob::Snapshot() {
  const std::lock_guard lock(mutex_);
  return status_;
}

void LiveJob::Publish(JobStatus status) {
  const std::lock_guard lock(mutex_);
  status_ = std::move(status);
  if (IsFinal(status_.job().state())) {
    input_.reset();
    screen_.reset();
  }
  Notify();
}

void LiveJob::Notify() {
  changed_.notify_all();
  if (on_change_) on_change_();
}

void LiveJob::SetObserver(std::function<void()> on_change) {
  const std::lock_guard lock(mutex_);
  on_change_ = std::move(on_change);
}

bool LiveJob::ReachedLocked(const Milestone& milestone) const {
  const v1::Job& job = status_.job();
  return IsFinal(job.state()) ||
         (milestone.start() && job.state() != v1::Job::STARTING) ||
         (milestone.has_stdout_beyond() &&
          job.stdout_bytes() > milestone.stdout_beyond()) ||
         (milestone.has_stderr_beyond() &&
          job.stderr_bytes() > milestone.stderr_beyond());
}

bool LiveJob::Reached(const Milestone& milestone) {
  const std::lock_guard lock(mutex_);
  return ReachedLocked(milestone);
}

absl::Status LiveJob::Await(const Milestone& milestone, absl::Time deadline,
                            const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  return WaitUntil(changed_, lock, deadline, stop,
                   [&] { return ReachedLocked(milestone); });
}

Reply LiveJob::Serve(const Call& call) {
  // Before the hang-up, so that the stop is the first cause of the end.
  if (call.stop()) stop_.request_stop();
  const std::lock_guard lock(mutex_);
  Reply reply;
  if (const absl::Status acted = Act(call, reply); !acted.ok()) {
    return ReplyWith(acted);
  }
  *reply.mutable_status() = status_;
  return reply;
}

absl::Status LiveJob::Act(const Call& call, Reply& reply) {
  const bool terminal = status_.job().has_terminal();
  // An interactive shell ignores SIGTERM.
  if (call.stop() && terminal && input_ != nullptr) input_->HangUp();
  if (!call.has_write() && !call.has_resize() && !call.interrupt() &&
      !call.has_type() && !call.has_look()) {
    return absl::OkStatus();
  }
  if (IsFinal(status_.job().state())) {
    return absl::FailedPreconditionError("the job has ended");
  }
  if (input_ == nullptr) {
    return absl::FailedPreconditionError(
        "the job's input is not open: start it with open_input or a terminal");
  }
  if (call.has_write()) {
    // Whoever writes may be a terminal, with answers of its own.
    if (screen_ != nullptr) screen_->TakeAnswers();
    ASSIGN_OR_RETURN(const bool reused, input_->Write(call.write()));
    reply.set_reused(reused);
    return absl::OkStatus();
  }
  if (!terminal) {
    return absl::FailedPreconditionError("the job has no terminal");
  }
  if (call.interrupt()) return input_->Interrupt();
  if (!call.has_resize()) return UseScreen(call, reply);
  RETURN_IF_ERROR(input_->Resize(call.resize()));
  screen_->Resize(call.resize());
  *status_.mutable_job()->mutable_terminal() = call.resize();
  return absl::OkStatus();
}

absl::Status LiveJob::UseScreen(const Call& call, Reply& reply) {
  ASSIGN_OR_RETURN(const std::string keys, screen_->BytesToType(call.type()));
  v1::WriteInputRequest write;
  write.set_data(screen_->TakeAnswers() + keys);
  if (call.has_type()) {
    reply.mutable_view();
    return input_->Write(write).status();
  }
  if (!write.data().empty()) input_->Write(write).IgnoreError();
  screen_->Show(call.look(), reply);
  return absl::OkStatus();
}

ports::PortClaim LiveJob::claim() {
  const std::lock_guard lock(mutex_);
  return status_.claim();
}

std::string LiveJob::ReadFromMemory(v1::Stream stream, uint64_t offset,
                                    size_t size) {
  const std::lock_guard lock(mutex_);
  std::string bytes(size, '\0');
  const auto first = log(stream).memory.begin() + offset;
  std::copy(first, first + size, bytes.data());
  return bytes;
}

}  // namespace bailiff::jobs
