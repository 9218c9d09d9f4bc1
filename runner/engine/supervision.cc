#include "runner/engine/supervision.h"

#include <algorithm>
#include <optional>
#include <stop_token>
#include <variant>
#include <vector>

#include "base/clock.h"
#include "base/status_macros.h"
#include "runner/contract/contract.h"
#include "runner/engine/admission.h"
#include "runner/engine/exec_gate.h"
#include "runner/engine/keeping.h"
#include "runner/engine/output_capture.h"
#include "runner/engine/output_delivery.h"
#include "runner/engine/sandbox_plan.h"

namespace bailiff {
namespace {

constexpr absl::Time kNever = absl::InfiniteFuture();
// A broker needs the search only for what references lead to, so a busy
// workspace is looked at no more often than this.
constexpr absl::Duration kSearchRest = absl::Milliseconds(20);

class SupervisionLoop {
 public:
  explicit SupervisionLoop(const Supervision& run)
      : run_(run),
        time_limit_(LimitInMilliseconds(run.limits.timeout_ms())),
        grace_(LimitInMilliseconds(run.limits.grace_ms())),
        listener_limit_(
            std::max(LimitInMilliseconds(run.limits.listener_timeout_ms()),
                     run.execution.patient_listener ? time_limit_
                                                    : absl::ZeroDuration())),
        capture_(run.limits.keep_output_bytes(), run.limits.max_output_bytes()),
        gate_(run.judge, run.sandbox, run.clock, run.approve,
              LimitInMilliseconds(run.limits.approval_timeout_ms()),
              run.trail) {
    const auto wake = [&sandbox = run.sandbox] { sandbox.Wake(); };
    delivery_.emplace(std::move(run.execution.listener),
                      std::move(run.execution.progress), wake);
    run.clock.OnResume(wake);
    if (resident_ != nullptr) resident_->bell.OnRing(wake);
    if (run.redactor.active()) masking_.assign(2, StreamRedactor(run.redactor));
  }
  ~SupervisionLoop() {
    run_.clock.OnResume(nullptr);
    if (resident_ != nullptr) resident_->bell.OnRing(nullptr);
  }

  absl::StatusOr<v1::RunResult> Run() {
    const std::stop_callback on_stop(run_.execution.stop,
                                     [this] { run_.sandbox.Wake(); });
    while (true) {
      const absl::Time now = SteadyNow();
      // In this order: each may bring forward what the next waits for.
      absl::Time due = WatchListener(now);
      due = std::min(due, WatchTime(now));
      due = std::min(due, WatchFolders(now));
      due = std::min(due, WatchCheckpoint(now));
      due = std::min(due, WatchGrace(now));
      const bool resting = now < search_rests_until_;
      if (resting) due = std::min(due, search_rests_until_);
      if (drained_ && listener_.idle) {
        if (!lingers_) return Result();
        // One that has been told to end has its result once all of it has.
        if (!cause_) {
          GoToBackground();
          continue;
        }
      }
      if (background_ && resident_->bell.TakeRing())
        run_.sandbox.AskForReport();
      absl::StatusOr<Sandbox::Event> event = run_.sandbox.Next(
          {.deadline = due,
           // What a dead command left in its pipes is bounded.
           .output = !drained_ && (ended_ || !listener_.full),
           .watched = ended_ || masks_lost_ || resting ? Handle::kInvalid
                                                       : run_.masks.changed()});
      // What was refused and held must be told all the same.
      if (resident_ != nullptr && absl::IsAborted(event.status())) {
        cause_ = {v1::RunResult::ABORTED, v1::REASON_UNSPECIFIED,
                  std::string(event.status().message())};
        return Result();
      }
      RETURN_IF_ERROR(event.status());
      std::visit([this](auto& happened) { On(happened); }, *event);
    }
  }

 private:
  // From here on there is no time limit, and output is dropped.
  void GoToBackground() {
    run_.on_report(Result());
    background_ = true;
    ended_ = drained_ = false;
    DropListener();
    masking_.clear();
  }

  absl::Time WatchListener(absl::Time now) {
    if (!delivery_) return kNever;
    delivery_->ReportProgress(now);
    listener_ = delivery_->condition(now);
    const absl::Time stalled_at = listener_.busy_since + listener_limit_;
    if (!listener_.failure.ok()) {
      FailListener(v1::LISTENER_ERROR, listener_.failure.message());
    } else if (now >= stalled_at) {
      FailListener(v1::LISTENER_STALLED, "it did not return in time");
    } else {
      return std::min(stalled_at, delivery_->progress_due());
    }
    return kNever;
  }

  void FailListener(v1::Reason reason, absl::string_view why) {
    End({v1::RunResult::LISTENER_FAILED, reason,
         absl::StrCat("the output listener failed: ", why)});
    DropListener();
  }

  void DropListener() {
    delivery_.reset();
    listener_ = {};
  }

  absl::Time WatchTime(absl::Time now) {
    if (run_.execution.stop.stop_requested() &&
        !(ended_ && !lingers_ && listener_.idle)) {
      End(Cause::Cancelled());
      give_up_listener_at_ = std::min(give_up_listener_at_, now + grace_);
    }
    gate_.Advance(now);
    if (ended_ || cause_ || background_) return gate_.due();
    const absl::Time limit =
        (started_ ? began_ + time_limit_ : run_.launch_deadline) +
        run_.clock.paused_for();
    if (now < limit) return std::min(limit, gate_.due());
    if (started_) {
      End({v1::RunResult::TIMED_OUT, v1::TIME_LIMIT,
           absl::StrCat("the command passed its time limit of ",
                        absl::FormatDuration(time_limit_))});
    } else {
      EndNow({v1::RunResult::LAUNCH_TIMED_OUT, v1::LAUNCH_TIME_LIMIT,
              "the program did not start in time"});
    }
    return kNever;
  }

  absl::Time WatchFolders(absl::Time now) {
    if (run_.kept == nullptr || ended_ || killed_) return kNever;
    if (now < run_.kept->due()) return run_.kept->due();
    if (std::optional<std::string> full = run_.kept->Patrol()) {
      EndNow({v1::RunResult::RESOURCE_LIMIT, v1::TEMP_SIZE_LIMIT,
              *std::move(full)});
    }
    return run_.kept->due();
  }

  absl::Time WatchCheckpoint(absl::Time now) {
    if (run_.recorder == nullptr || ended_) return kNever;
    if (now >= run_.recorder->due()) run_.recorder->Tend();
    return run_.recorder->due();
  }

  absl::Time WatchGrace(absl::Time now) {
    if (now >= kill_at_) {
      run_.sandbox.Kill();
      kill_at_ = kNever;
    }
    if (now >= give_up_listener_at_) DropListener();
    return std::min(kill_at_, delivery_ ? give_up_listener_at_ : kNever);
  }

  // Only the first cause counts.
  void End(Cause cause) {
    if (cause_) return;
    cause_ = std::move(cause);
    if (ended_ && !lingers_) return;
    run_.sandbox.Terminate();
    kill_at_ = SteadyNow() + grace_;
  }

  void EndNow(Cause cause) {
    if (!cause_) cause_ = std::move(cause);
    if (!std::exchange(killed_, true)) run_.sandbox.Kill();
  }

  void On(Sandbox::Started& started) {
    started_ = true;
    run_.on_started(std::move(started));
  }

  void On(const Sandbox::LaunchFailed& failed) {
    EndNow({failed.reason == v1::PIN_MISMATCH ? v1::RunResult::REFUSED
                                              : v1::RunResult::SPAWN_FAILED,
            failed.reason, failed.message});
  }

  StreamRedactor& MaskingOf(v1::Stream stream) {
    return masking_[stream == v1::STDOUT ? 0 : 1];
  }

  void On(const Sandbox::Output& output) {
    if (background_) return;
    if (run_.execution.output_judge != nullptr && output.stream == v1::STDOUT) {
      run_.execution.output_judge->Add(output.bytes);
    }
    if (masking_.empty()) return PassOn(output);
    PassOn({output.stream, MaskingOf(output.stream).Add(output.bytes)});
  }

  void PassOn(const Sandbox::Output& output) {
    const v1::Stream stream = output.stream;
    const absl::string_view bytes = capture_.Add(stream, output.bytes);
    run_.hints.Observe(stream, bytes);
    auto& sink = run_.execution.sink;
    if (sink && !bytes.empty()) {
      if (const absl::Status sunk = sink(stream, bytes); !sunk.ok()) {
        sink = nullptr;
        End({v1::RunResult::LISTENER_FAILED, v1::LISTENER_ERROR,
             std::string(sunk.message())});
      }
    }
    if (delivery_) delivery_->Add(stream, bytes, output.buffer);
    if (capture_.overflowed()) {
      EndNow({v1::RunResult::OUTPUT_LIMIT, v1::OUTPUT_SIZE_LIMIT,
              absl::StrCat("the command passed its output limit of ",
                           run_.limits.max_output_bytes(), " bytes")});
    }
  }

  void On(Sandbox::Exec& exec) {
    gate_.Judge(std::move(exec));
    if (const std::optional<v1::Refusal>& refusal = gate_.first_refusal()) {
      EndNow({v1::RunResult::REFUSED, refusal->reason(), refusal->message()});
    }
  }

  void On(const Sandbox::FileCall& call) {
    if (call.question.notice() && run_.recorder != nullptr) {
      return run_.sandbox.Answer(AnswerNotice(*run_.recorder, call));
    }
    if (run_.changes == nullptr) return run_.sandbox.Answer({});
    const internal::FileAnswer answer =
        run_.changes->Answer(call.question, call.content);
    // First, so that the news is out before the command goes on.
    if (run_.execution.on_held) {
      if (auto held = run_.changes->TakeHeldNews())
        run_.execution.on_held(*std::move(held));
    }
    run_.sandbox.Answer(answer);
  }

  void On(Sandbox::Watched) {
    const auto changes = run_.masks.TakeChanges();
    if (changes.ok() && run_.changes != nullptr) {
      run_.changes->CatchUp().IgnoreError();
      const internal::FileWatch more = run_.changes->TakeWatch();
      if (more.ByteSizeLong() > 0) run_.sandbox.Watch(more);
      search_rests_until_ = SteadyNow() + kSearchRest;
      return;
    }
    masks_lost_ = !changes.ok();
    if (masks_lost_) {
      EndNow({v1::RunResult::ABORTED, v1::MASK_LOST,
              std::string(changes.status().message())});
      return;
    }
    const auto hidden =
        std::ranges::find(*changes, true, &internal::Mask::hide);
    if (run_.staged && hidden != changes->end()) {
      // An overlay may show the host's new file only later, past its mask.
      EndNow({v1::RunResult::ABORTED, v1::MASK_LOST,
              absl::StrCat(hidden->path(),
                           " changed during a staged run, and could not be "
                           "kept hidden")});
    } else if (!changes->empty()) {
      run_.sandbox.Cover(*changes);
    }
  }

  void On(Sandbox::Ended& ended) {
    lingers_ = ended.lingers;
    if (!lingers_) gate_.Withdraw();
    // The rest of it may end before the first result is out.
    ended.result.mutable_violations()->MergeFrom(result_.violations());
    result_ = std::move(ended.result);
    run_.hints.Observe(std::move(ended.missed));
    result_.mutable_usage()->set_wall_time_us(
        absl::ToInt64Microseconds(SteadyNow() - began_));
    if (background_ && lingers_) return run_.on_report(Result());
    ended_ = true;
    drained_ = false;
  }

  void On(Sandbox::Drained) {
    drained_ = true;
    for (const v1::Stream stream : {v1::STDOUT, v1::STDERR}) {
      if (!masking_.empty()) PassOn({stream, MaskingOf(stream).Finish()});
    }
    if (delivery_) delivery_->Flush();
  }

  void On(Sandbox::Woken) {}

  v1::RunResult Result() {
    if (cause_) cause_->WriteTo(result_);
    if (!started_) {
      result_.clear_exit_code();
      result_.clear_signal();
    }
    if (!background_) capture_.WriteTo(result_);
    // Refused programs first: they explain the most.
    auto calls = std::move(*result_.mutable_violations());
    const std::vector<v1::Violation> programs = gate_.TakeViolations();
    result_.mutable_violations()->Assign(programs.begin(), programs.end());
    result_.mutable_violations()->MergeFrom(calls);
    return std::exchange(result_, {});
  }

  const Supervision& run_;
  InResident* const resident_ = run_.execution.resident;
  const absl::Time began_ = SteadyNow();
  const absl::Duration time_limit_;
  const absl::Duration grace_;
  const absl::Duration listener_limit_;
  // One for each stream, or none.
  std::vector<StreamRedactor> masking_;
  OutputCapture capture_;
  ExecGate gate_;
  std::optional<OutputDelivery> delivery_;
  OutputDelivery::Condition listener_;
  std::optional<Cause> cause_;
  v1::RunResult result_;
  absl::Time kill_at_ = kNever;
  absl::Time give_up_listener_at_ = kNever;
  absl::Time search_rests_until_ = absl::InfinitePast();
  bool started_ = false;
  bool killed_ = false;
  bool masks_lost_ = false;
  bool ended_ = false;
  bool drained_ = false;
  // The command has ended, and processes of it have not.
  bool lingers_ = false;
  // Its result has been given.
  bool background_ = false;
};

}  // namespace

absl::StatusOr<v1::RunResult> Supervise(const Supervision& run) {
  return SupervisionLoop(run).Run();
}

}  // namespace bailiff
