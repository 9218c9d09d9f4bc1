#include "services/residents/remote_run.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/engine/host_call.h"
#include "services/residents/line.h"

namespace bailiff::residents {
namespace {

// Beyond the grace, for a resident to end a command that was cancelled.
constexpr absl::Duration kCancelPatience = absl::Seconds(15);

class RemoteRun {
 public:
  RemoteRun(jobs::Channel channel, const PlannedRun& run, Execution execution)
      : line_(std::make_shared<Line>(std::move(channel))),
        run_(run),
        execution_(std::move(execution)),
        stop_(execution_.stop) {}
  RemoteRun(const RemoteRun&) = delete;
  RemoteRun& operator=(const RemoteRun&) = delete;
  // A callback that stalls may keep the line.
  ~RemoteRun() { line_->channel().HangUp(); }

  absl::StatusOr<v1::RunResult> Run(const Ticket& ticket) {
    RETURN_IF_ERROR(Begin(ticket));
    while (true) {
      Reply reply;
      const absl::Status received =
          stop_.stop_requested()
              ? absl::CancelledError("")
              : line_->channel().Receive(reply, deadline_, stop_);
      if (absl::IsCancelled(received)) {
        Cancel();
        continue;
      }
      if (!received.ok()) {
        return absl::AbortedError(
            "the resident ended or stalled while the command ran");
      }
      RETURN_IF_ERROR(jobs::ErrorOf(reply.error()));
      if (reply.has_result())
        return Conclude(std::move(*reply.mutable_result()));
      RETURN_IF_ERROR(Take(std::move(reply)));
    }
  }

 private:
  absl::Status Begin(const Ticket& ticket) {
    Call call;
    ExecuteCall& execute = *call.mutable_execute();
    *execute.mutable_ticket() = ticket;
    *execute.mutable_plan() = run_.plan;
    execute.set_launch(run_.launch->SerializeAsString());
    Handle input;
    if (auto* given = std::get_if<InputBytes>(&execution_.input)) {
      execute.set_input_bytes(std::move(given->bytes));
    } else if (auto* terminal = std::get_if<InputTerminal>(&execution_.input)) {
      *execute.mutable_input_terminal() = terminal->size;
    } else if (std::holds_alternative<InputPipe>(execution_.input)) {
      execute.set_input_pipe(true);
    } else if (auto* borrowed = std::get_if<InputHandle>(&execution_.input)) {
      execute.set_input_handle(true);
      ASSIGN_OR_RETURN(input, ShareInput(borrowed->handle));
    }
    execute.mutable_sibling_ports()->Add(execution_.sibling_ports.begin(),
                                         execution_.sibling_ports.end());
    execute.set_wants_output(execution_.listener || execution_.sink);
    execute.set_wants_progress(execution_.progress != nullptr);
    execute.set_wants_held(execution_.on_held != nullptr);
    execute.set_answers(execution_.approve != nullptr);
    execute.set_publish_ports(execution_.publish_ports);
    return line_->Send(call, {}, input.get());
  }

  void Cancel() {
    if (deadline_ != absl::InfiniteFuture()) return;
    stop_ = {};
    deadline_ = absl::Now() +
                LimitInMilliseconds(run_.plan.limits().grace_ms()) +
                kCancelPatience;
    Call call;
    call.set_cancel(true);
    line_->Send(call).IgnoreError();
  }

  absl::Status Take(Reply reply) {
    if (reply.has_started()) return OnStarted(reply.started());
    if (reply.has_question()) OnQuestion(reply.question());
    if (reply.has_held()) {
      execution_.on_held(
          {reply.held().changes().begin(), reply.held().changes().end()});
    }
    if (reply.has_output() && execution_.sink) {
      Note(execution_.sink(reply.output().stream(), reply.output().data()));
    }
    if (reply.has_output() && execution_.listener) {
      Deliver([listener = execution_.listener,
               chunk = std::move(*reply.mutable_output())](
                  const std::stop_token&) { return listener(chunk); });
    } else if (reply.has_progress() && execution_.progress) {
      Deliver([progress = execution_.progress,
               line = reply.progress()](const std::stop_token&) {
        progress(line);
        return absl::OkStatus();
      });
    }
    return absl::OkStatus();
  }

  absl::Status OnStarted(const Started& started) {
    StartedRun run{.pid = started.pid(),
                   .guarantees = started.guarantees(),
                   .claim = started.claim()};
    if (started.has_input()) {
      ASSIGN_OR_RETURN(run.input, ReceiveHandle(line_->channel()));
    }
    if (execution_.on_started) execution_.on_started(std::move(run));
    return absl::OkStatus();
  }

  void OnQuestion(const jobs::Question& question) {
    questions_.erase(question.id());
    if (!question.has_request()) return;
    questions_.try_emplace(question.id(),
                           [line = line_, approve = execution_.approve,
                            question](const std::stop_token& withdrawn) {
                             Call call;
                             call.mutable_answer()->set_id(question.id());
                             call.mutable_answer()->set_approved(
                                 approve(question.request(), withdrawn));
                             return line->Send(call);
                           });
  }

  void Deliver(HostCall::Work work) {
    const v1::Limits& limits = run_.plan.limits();
    const uint64_t patience =
        deadline_ != absl::InfiniteFuture()
            ? limits.grace_ms()
            : std::max(limits.listener_timeout_ms(),
                       execution_.patient_listener ? limits.timeout_ms() : 0);
    Note(HostCall(std::move(work))
             .Wait(LimitInMilliseconds(patience), stop_)
             .value_or(
                 absl::DeadlineExceededError("it did not return in time")));
  }

  void Note(const absl::Status& delivered) {
    if (delivered.ok()) return;
    if (!execution_.stop.stop_requested()) listener_failure_ = delivered;
    execution_.sink = nullptr;
    execution_.listener = nullptr;
    execution_.progress = nullptr;
    Cancel();
  }

  v1::RunResult Conclude(v1::RunResult result) const {
    if (listener_failure_.ok()) return result;
    result.set_outcome(v1::RunResult::LISTENER_FAILED);
    result.set_reason(absl::IsDeadlineExceeded(listener_failure_)
                          ? v1::LISTENER_STALLED
                          : v1::LISTENER_ERROR);
    result.set_message(ToValidUtf8(absl::StrCat("the output listener failed: ",
                                                listener_failure_.message())));
    return result;
  }

  const std::shared_ptr<Line> line_;
  const PlannedRun& run_;
  Execution execution_;
  // Both change once the resident has been told to cancel.
  std::stop_token stop_;
  absl::Time deadline_ = absl::InfiniteFuture();
  std::map<uint64_t, HostCall> questions_;
  absl::Status listener_failure_;
};

}  // namespace

absl::StatusOr<v1::RunResult> Execute(Booking booking, const PlannedRun& run,
                                      Execution execution) {
  // Another of the same identity may have taken its place.
  absl::StatusOr<jobs::Channel> channel =
      booking.channel && !booking.channel->PeerHasGone()
          ? *std::move(booking.channel)
          : jobs::Channel::Connect(booking.ticket.socket());
  if (!channel.ok()) {
    return absl::AbortedError("the resident ended before the command began");
  }
  return RemoteRun(*std::move(channel), run, std::move(execution))
      .Run(booking.ticket);
}

absl::StatusOr<v1::RunResult> ExecuteJob(const ApprovalCallback& approve,
                                         const std::string& ticket,
                                         const PlannedRun& run,
                                         Execution execution) {
  Booking booking;
  booking.ticket.ParseFromString(ticket);
  execution.approve = approve;
  return Execute(std::move(booking), run, std::move(execution));
}

}  // namespace bailiff::residents
