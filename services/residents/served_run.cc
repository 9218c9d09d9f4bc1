#include "services/residents/served_run.h"

#include <atomic>
#include <condition_variable>
#include <map>
#include <optional>
#include <utility>

#include "base/status_macros.h"
#include "base/thread.h"
#include "runner/contract/contract.h"

namespace bailiff::residents {
namespace {

// The caller of one command, for as long as it waits for the result. Callbacks
// that stall may outlive the command, and so share this.
class Caller {
 public:
  explicit Caller(std::shared_ptr<Line> line) : line_(std::move(line)) {}

  // On a thread of its own, until either end hangs up.
  void Listen() {
    for (Call call;
         line_->channel().Receive(call, absl::InfiniteFuture()).ok();) {
      if (call.cancel()) Cancel();
      const std::lock_guard lock(mutex_);
      if (const auto open = answers_.find(call.answer().id());
          open != answers_.end()) {
        open->second = call.answer().approved();
      }
      changed_.notify_all();
    }
    Cancel();
    Dismiss();
  }

  absl::Status Send(const Reply& reply,
                    Handle::Native then = Handle::kInvalid) {
    return line_->Send(reply, gone_.get_token(), then);
  }

  bool Approves(const v1::ApprovalRequest& request,
                const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const uint64_t id = ++questions_;
    const std::optional<bool>& answer = answers_[id];
    lock.unlock();
    Reply reply;
    reply.mutable_question()->set_id(id);
    *reply.mutable_question()->mutable_request() = request;
    const bool asked = Send(reply).ok();
    lock.lock();
    changed_.wait(lock, stop,
                  [&] { return !asked || answer || gone_.stop_requested(); });
    const bool approved = answer.value_or(false);
    answers_.erase(id);
    lock.unlock();
    reply.mutable_question()->clear_request();
    Send(reply).IgnoreError();
    return approved;
  }

  // From here on, its leaving ends nothing.
  void Finish(const Reply& last) {
    finished_ = true;
    Send(last).IgnoreError();
    Dismiss();
  }

  void Dismiss() {
    gone_.request_stop();
    line_->channel().HangUp();
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  }

  std::stop_source& command_stop() { return command_stop_; }

 private:
  void Cancel() {
    if (!finished_) command_stop_.request_stop();
  }

  const std::shared_ptr<Line> line_;
  std::stop_source command_stop_;
  std::stop_source gone_;
  std::atomic<bool> finished_ = false;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  uint64_t questions_ = 0;
  std::map<uint64_t, std::optional<bool>> answers_;
};

class ServedRun {
 public:
  ServedRun(Resident& resident, ExecuteCall call,
            std::shared_ptr<Caller> caller, Handle input)
      : resident_(resident),
        call_(std::move(call)),
        caller_(std::move(caller)),
        input_(std::move(input)) {}

  void Run() {
    const absl::StatusOr<bool> may_linger = resident_.Enter(command_, call_);
    absl::StatusOr<v1::RunResult> result =
        may_linger.ok() ? Execute(*may_linger) : may_linger.status();
    if (!command_.foreground) {
      if (result.ok()) resident_.Hear(command_, *result);
      return resident_.Leave(command_);
    }
    const Reply last = result.ok() ? Conclude(*std::move(result))
                                   : ErrorReply(result.status());
    // First, so that the caller finds its ports free.
    resident_.Leave(command_);
    caller_->Finish(last);
  }

 private:
  absl::StatusOr<v1::RunResult> Execute(bool may_linger) {
    const Ticket& ticket = call_.ticket();
    PlannedRun run;
    run.plan = std::move(*call_.mutable_plan());
    run.launch->ParseFromString(call_.launch());
    if (!ticket.job() && AskShellToSave(run.plan, *run.launch)) {
      ASSIGN_OR_RETURN(saved_, MakeScratchFile());
    }
    std::unique_ptr<OutputJudge> output_judge;
    if (ticket.has_contract()) {
      ASSIGN_OR_RETURN(output_judge, OutputJudge::Create(ticket.contract()));
    }
    command_.means.lent = saved_.get();
    command_.means.proxy = ticket.proxy();
    if (may_linger && !ticket.job()) {
      command_.means.report = [this](v1::RunResult result) {
        command_.foreground ? caller_->Finish(Conclude(std::move(result)))
                            : resident_.Hear(command_, result);
      };
    }
    Execution execution = Callbacks();
    execution.input = ChooseInput();
    execution.patient_listener = true;
    // With a network of its own, the resident has the doors to these.
    if (!resident_.own_network()) {
      execution.sibling_ports.assign(call_.sibling_ports().begin(),
                                     call_.sibling_ports().end());
    }
    execution.publish_ports = call_.publish_ports();
    execution.stop = caller_->command_stop().get_token();
    execution.output_judge = output_judge.get();
    execution.resident = &command_.means;
    return command_.engine->Execute(run, std::move(execution));
  }

  Input ChooseInput() {
    if (call_.has_input_bytes()) return InputBytes{call_.input_bytes()};
    if (call_.has_input_terminal())
      return InputTerminal{call_.input_terminal()};
    if (call_.input_pipe()) return InputPipe{};
    return input_.valid() ? Input(InputHandle{input_.get()}) : NoInput{};
  }

  Execution Callbacks() {
    Execution execution;
    execution.on_started = [this](StartedRun run) {
      Reply reply;
      Started& started = *reply.mutable_started();
      started.set_pid(run.pid);
      *started.mutable_guarantees() = run.guarantees;
      if (call_.ticket().job()) {
        *started.mutable_claim() = resident_.WithOwnPorts(run.network->claim());
      }
      started.set_has_input(run.input.valid());
      caller_->Send(reply, run.input.get()).IgnoreError();
    };
    if (call_.wants_output()) {
      execution.listener = [caller = caller_](const v1::OutputChunk& chunk) {
        Reply reply;
        *reply.mutable_output() = chunk;
        return caller->Send(reply);
      };
    }
    if (call_.wants_progress()) {
      execution.progress = [caller = caller_](absl::string_view line) {
        Reply reply;
        reply.set_progress(std::string(line));
        caller->Send(reply).IgnoreError();
      };
    }
    if (call_.wants_held()) {
      execution.on_held = [this](const std::vector<v1::Quarantined>& held) {
        Reply reply;
        reply.mutable_held()->mutable_changes()->Add(held.begin(), held.end());
        caller_->Send(reply).IgnoreError();
      };
    }
    if (call_.answers()) {
      // The resident outlives every thread, since it is never destroyed.
      execution.approve = [caller = caller_, &resident = resident_](
                              const v1::ApprovalRequest& request,
                              const std::stop_token& stop) {
        if (!caller->Approves(request, stop)) return false;
        if (request.attempt().kind() == v1::Violation::NETWORK) {
          // A ceiling may want to be asked each time.
          WidenCall widen;
          widen.mutable_grant()->add_host(request.attempt().subject());
          resident.Widen(widen).IgnoreError();
        }
        return true;
      };
    }
    return execution;
  }

  Reply Conclude(v1::RunResult result) {
    // Or whoever writes to the caller's input would wait for a server to end.
    input_.Close();
    resident_.Conclude(command_, call_.ticket(), saved_, result);
    Reply reply;
    *reply.mutable_result() = std::move(result);
    return reply;
  }

  Resident& resident_;
  ExecuteCall call_;
  const std::shared_ptr<Caller> caller_;
  Handle input_;
  Handle saved_;
  Resident::Command command_;
};

}  // namespace

void ServeRun(Resident& resident, ExecuteCall call, std::shared_ptr<Line> line,
              const std::stop_token& resident_ends) {
  absl::StatusOr<Handle> input =
      call.input_handle() ? ReceiveHandle(line->channel()) : Handle();
  const auto caller = std::make_shared<Caller>(std::move(line));
  absl::StatusOr<std::thread> listening =
      input.ok() ? StartThread([caller] { caller->Listen(); }) : input.status();
  if (!listening.ok()) return caller->Finish(ErrorReply(listening.status()));
  listening->detach();
  const std::stop_callback on_end(
      resident_ends, [&] { caller->command_stop().request_stop(); });
  ServedRun(resident, std::move(call), caller, *std::move(input)).Run();
}

}  // namespace bailiff::residents
