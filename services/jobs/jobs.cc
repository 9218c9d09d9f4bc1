#include <algorithm>
#include <map>
#include <utility>

#include "base/status_macros.h"
#include "base/threads/call_registry.h"
#include "base/utf8.h"
#include "runner/engine/engine.h"
#include "runner/ports/ownership.h"
#include "services/jobs/attendant.h"
#include "services/jobs/events.h"
#include "services/jobs/interaction.h"
#include "services/jobs/job_list.h"
#include "services/jobs/job_request.h"
#include "services/jobs/kept_outputs.h"
#include "services/jobs/live/waiting.h"
#include "services/jobs/options.h"
#include "services/jobs/output_reader.h"
#include "services/jobs/starter.h"
#include "services/jobs/tracker.h"

namespace bailiff {
namespace {

using jobs::JobStatus;
using jobs::Presented;

constexpr size_t kMaxWriteBytes = 1 << 20;

template <typename Request>
absl::Time DeadlineOf(const Request& request) {
  return request.has_timeout_ms()
             ? jobs::MillisecondsFromNow(request.timeout_ms())
             : absl::InfiniteFuture();
}

absl::Status CheckPortNumber(uint32_t port) {
  return port >= 1 && port <= 65535
             ? absl::OkStatus()
             : absl::InvalidArgumentError("port must be from 1 to 65535");
}

}  // namespace

struct Jobs::State {
  explicit State(Options given) : options(std::move(given)) {}

  absl::Status CheckUsable() const {
    if (calls.closed()) {
      return absl::CancelledError("the runner has shut down");
    }
    return IsValidUtf8(options.owner_key)
               ? absl::OkStatus()
               : absl::InvalidArgumentError("the owner key must be UTF-8 text");
  }

  // The first step of every call but `StartJob`, whose plan goes to the guard.
  absl::Status Permit(const char* method, const std::string& id,
                      const CallRegistry::Call& visit) const {
    RETURN_IF_ERROR(CheckUsable());
    if (options.engine == nullptr) return absl::OkStatus();
    v1::Operation operation;
    operation.set_method(method);
    operation.set_job_id(ToValidUtf8(id));
    return options.engine->Permit(operation, visit.stop());
  }

  absl::StatusOr<v1::JobRecord> Open(const char* method, const std::string& id,
                                     const CallRegistry::Call& visit) {
    RETURN_IF_ERROR(Permit(method, id, visit));
    ASSIGN_OR_RETURN(v1::JobRecord record, tracker.Find(id, visit.stop()));
    attendant.Attach(record.job(), visit.stop());
    return record;
  }

  absl::StatusOr<jobs::OutputSource> OpenOutput(
      const char* method, const std::string& id,
      const CallRegistry::Call& visit) {
    if (const std::optional<jobs::StoredOutput> of_run =
            options.kept_outputs != nullptr ? options.kept_outputs->Find(id)
                                            : std::nullopt) {
      RETURN_IF_ERROR(Permit(method, id, visit));
      return [output = *of_run](const jobs::Milestone&, absl::Time) {
        return output;
      };
    }
    ASSIGN_OR_RETURN(v1::JobRecord record, Open(method, id, visit));
    return jobs::OutputOfJob(tracker, std::move(record), visit.stop());
  }

  absl::StatusOr<v1::InteractResponse> Interact(
      const std::string& id, const v1::InteractRequest& request,
      const CallRegistry::Call& visit) {
    ASSIGN_OR_RETURN(v1::JobRecord record, Open("Interact", id, visit));
    // A guard that refuses input must not have to know every way to give it.
    if (jobs::TypesAnything(request)) {
      RETURN_IF_ERROR(Permit("WriteInput", id, visit));
    }
    return jobs::Interact(tracker, std::move(record), request, visit.stop());
  }

  absl::StatusOr<jobs::Reply> Command(const char* method, const std::string& id,
                                      const jobs::Call& call,
                                      const std::stop_token& stop) {
    const CallRegistry::Call visit(calls, stop);
    ASSIGN_OR_RETURN(v1::JobRecord record, Open(method, id, visit));
    if (stop.stop_requested()) return jobs::WaitError(stop);
    return tracker.Command(record, call, visit.stop());
  }

  absl::StatusOr<v1::PortStatus> OwnerOfPort(uint32_t port,
                                             const std::string& id,
                                             const CallRegistry::Call& visit) {
    ASSIGN_OR_RETURN(const auto live, tracker.ObserveLive(visit.stop()));
    std::map<std::string, PortClaim> claims;
    for (const auto& [live_id, status] : live) {
      if (status.has_claim()) claims[live_id] = status.claim();
    }
    return CheckPortOwner(port, claims, claims.contains(id) ? id : "");
  }

  // A job with a network of its own never gains a port that it left to another.
  absl::Status CheckNotLeftToAnother(const JobStatus& status, uint32_t port,
                                     const CallRegistry::Call& visit) {
    const auto has_port = [&](const v1::PortMapping& mapping) {
      return mapping.inside() == port || mapping.host() == port;
    };
    if (!status.claim().own_network() || status.claim().resident() ||
        std::ranges::any_of(status.claim().published(), has_port)) {
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const v1::PortStatus holder,
                     OwnerOfPort(port, status.job().id(), visit));
    return holder.owner() == v1::PortStatus::OTHER_JOB
               ? jobs::PortIsAnotherJobs(port, "job " + holder.job_id())
               : absl::OkStatus();
  }

  const Options options;
  CallRegistry calls;
  jobs::Tracker tracker{options};
  jobs::Events events{tracker, calls, options.callback_timeout};
  jobs::Attendant attendant{tracker, calls, options.approve};
  jobs::Starter starter{options, tracker, calls, events, attendant};
};

Jobs::Jobs(Options options)
    : state_(std::make_unique<State>(std::move(options))) {}

Jobs::~Jobs() { Shutdown(); }

void Jobs::Shutdown() { state_->calls.Close(); }

absl::StatusOr<v1::StartJobResponse> Jobs::StartJob(
    const v1::StartJobRequest& request, std::stop_token stop) {
  const CallRegistry::Call visit(state_->calls, stop);
  RETURN_IF_ERROR(state_->CheckUsable());
  if (state_->options.engine == nullptr) {
    return absl::FailedPreconditionError(
        "starting a job needs a policy and a workspace");
  }
  if (request.has_interact()) {
    if (!request.has_terminal()) {
      return absl::InvalidArgumentError("interact needs a terminal");
    }
    RETURN_IF_ERROR(jobs::CheckInteraction(request.interact()));
  }
  ASSIGN_OR_RETURN(v1::StartJobResponse response,
                   state_->starter.Start(request, visit.stop()));
  // A start that is tried again must not type again.
  if (!request.has_interact() || !response.has_job() || response.reused()) {
    return response;
  }
  // The job exists, so the caller must learn its id whatever comes of this.
  if (auto first =
          state_->Interact(response.job().id(), request.interact(), visit);
      first.ok()) {
    *response.mutable_job() = first->job();
    *response.mutable_interaction() = *std::move(first);
  } else if (!absl::IsCancelled(first.status())) {
    state_->tracker.Report(first.status());
  }
  return response;
}

absl::StatusOr<v1::GetJobResponse> Jobs::GetJob(
    const v1::GetJobRequest& request, std::stop_token stop) {
  const CallRegistry::Call visit(state_->calls, stop);
  ASSIGN_OR_RETURN(auto record,
                   state_->Open("GetJob", request.job_id(), visit));
  ASSIGN_OR_RETURN(const JobStatus status,
                   state_->tracker.Observe(record, visit.stop()));
  v1::GetJobResponse response;
  v1::Job& job = *response.mutable_job() = Presented(status.job());
  if (!status.has_claim()) return response;
  if (const auto ports = ListeningPorts(status.claim()); ports.ok()) {
    job.mutable_listening_ports()->Assign(ports->begin(), ports->end());
  } else {
    state_->tracker.Report(ports.status());
  }
  return response;
}

absl::StatusOr<v1::WaitJobResponse> Jobs::WaitJob(
    const v1::WaitJobRequest& request, std::stop_token stop) {
  const CallRegistry::Call visit(state_->calls, stop);
  const absl::Time deadline = DeadlineOf(request);
  ASSIGN_OR_RETURN(auto record,
                   state_->Open("WaitJob", request.job_id(), visit));
  ASSIGN_OR_RETURN(const JobStatus status,
                   state_->tracker.Await(record, {}, deadline, visit.stop()));
  v1::WaitJobResponse response;
  *response.mutable_job() = Presented(status.job());
  response.set_timed_out(!IsFinal(status.job().state()));
  return response;
}

absl::StatusOr<v1::ListJobsResponse> Jobs::ListJobs(
    const v1::ListJobsRequest& request, std::stop_token stop) {
  const CallRegistry::Call visit(state_->calls, stop);
  RETURN_IF_ERROR(state_->Permit("ListJobs", "", visit));
  return jobs::ListPage(state_->tracker, request, visit.stop());
}

absl::StatusOr<v1::StopJobResponse> Jobs::StopJob(
    const v1::StopJobRequest& request, std::stop_token stop) {
  const CallRegistry::Call visit(state_->calls, stop);
  ASSIGN_OR_RETURN(auto record,
                   state_->Open("StopJob", request.job_id(), visit));
  ASSIGN_OR_RETURN(const JobStatus status,
                   state_->tracker.Stop(record, visit.stop()));
  v1::StopJobResponse response;
  *response.mutable_job() = Presented(status.job());
  return response;
}

absl::StatusOr<v1::RemoveJobResponse> Jobs::RemoveJob(
    const v1::RemoveJobRequest& request, std::stop_token stop) {
  const CallRegistry::Call visit(state_->calls, stop);
  ASSIGN_OR_RETURN(auto record,
                   state_->Open("RemoveJob", request.job_id(), visit));
  ASSIGN_OR_RETURN(const JobStatus status,
                   state_->tracker.Observe(record, visit.stop()));
  if (!IsFinal(status.job().state())) {
    return absl::FailedPreconditionError(absl::StrCat(
        "job ", request.job_id(), " is running: stop it before removing it"));
  }
  RETURN_IF_ERROR(state_->tracker.Remove(request.job_id()));
  return v1::RemoveJobResponse();
}

absl::StatusOr<v1::ReadOutputResponse> Jobs::ReadOutput(
    const v1::ReadOutputRequest& request, std::stop_token stop) {
  const CallRegistry::Call visit(state_->calls, stop);
  ASSIGN_OR_RETURN(const jobs::OutputSource source,
                   state_->OpenOutput("ReadOutput", request.job_id(), visit));
  return jobs::ReadChunk(source, request, visit.stop());
}

absl::StatusOr<v1::TailResponse> Jobs::Tail(const v1::TailRequest& request,
                                            std::stop_token stop) {
  const CallRegistry::Call visit(state_->calls, stop);
  ASSIGN_OR_RETURN(const jobs::OutputSource source,
                   state_->OpenOutput("Tail", request.job_id(), visit));
  return jobs::ReadLastLines(source, request);
}

absl::StatusOr<v1::InteractResponse> Jobs::Interact(
    const v1::InteractRequest& request, std::stop_token stop) {
  const CallRegistry::Call visit(state_->calls, stop);
  RETURN_IF_ERROR(jobs::CheckInteraction(request));
  return state_->Interact(request.job_id(), request, visit);
}

absl::StatusOr<v1::WriteInputResponse> Jobs::WriteInput(
    const v1::WriteInputRequest& request, std::stop_token stop) {
  RETURN_IF_ERROR(jobs::CheckName("request_id", request.request_id()));
  if (request.data().size() > kMaxWriteBytes) {
    return absl::InvalidArgumentError("one write takes at most 1 MiB");
  }
  jobs::Call call;
  *call.mutable_write() = request;
  ASSIGN_OR_RETURN(const jobs::Reply reply,
                   state_->Command("WriteInput", request.job_id(), call, stop));
  v1::WriteInputResponse response;
  response.set_reused(reply.reused());
  return response;
}

absl::StatusOr<v1::ResizeTerminalResponse> Jobs::ResizeTerminal(
    const v1::ResizeTerminalRequest& request, std::stop_token stop) {
  jobs::Call call;
  ASSIGN_OR_RETURN(*call.mutable_resize(), jobs::CompleteSize(request.size()));
  RETURN_IF_ERROR(
      state_->Command("ResizeTerminal", request.job_id(), call, stop).status());
  return v1::ResizeTerminalResponse();
}

absl::StatusOr<v1::InterruptTerminalResponse> Jobs::InterruptTerminal(
    const v1::InterruptTerminalRequest& request, std::stop_token stop) {
  jobs::Call call;
  call.set_interrupt(true);
  RETURN_IF_ERROR(
      state_->Command("InterruptTerminal", request.job_id(), call, stop)
          .status());
  return v1::InterruptTerminalResponse();
}

absl::StatusOr<v1::CloseTerminalResponse> Jobs::CloseTerminal(
    const v1::CloseTerminalRequest& request, std::stop_token stop) {
  const CallRegistry::Call visit(state_->calls, stop);
  ASSIGN_OR_RETURN(auto record,
                   state_->Open("CloseTerminal", request.job_id(), visit));
  if (!record.job().has_terminal()) {
    return absl::FailedPreconditionError("the job has no terminal");
  }
  ASSIGN_OR_RETURN(const JobStatus status,
                   state_->tracker.Stop(record, visit.stop()));
  v1::CloseTerminalResponse response;
  *response.mutable_job() = Presented(status.job());
  return response;
}

absl::StatusOr<std::unique_ptr<Subscription>> Jobs::Subscribe(
    const v1::SubscribeRequest& request, JobListener listener,
    std::stop_token stop) {
  const CallRegistry::Call visit(state_->calls, stop);
  if (!listener) return absl::InvalidArgumentError("there is no listener");
  std::vector<v1::JobRecord> records;
  if (request.job_id().empty()) {
    RETURN_IF_ERROR(state_->Permit("Subscribe", "", visit));
    ASSIGN_OR_RETURN(records, state_->tracker.LiveRecords());
  } else {
    ASSIGN_OR_RETURN(records.emplace_back(),
                     state_->Open("Subscribe", request.job_id(), visit));
  }
  for (const v1::JobRecord& record : records) {
    state_->attendant.Attach(record.job(), visit.stop());
    state_->events.Follow(record);
  }
  return state_->events.Subscribe(request, std::move(listener));
}

absl::StatusOr<v1::WaitForPortResponse> Jobs::WaitForPort(
    const v1::WaitForPortRequest& request, std::stop_token stop) {
  const CallRegistry::Call visit(state_->calls, stop);
  const absl::Time deadline = DeadlineOf(request);
  RETURN_IF_ERROR(CheckPortNumber(request.port()));
  ASSIGN_OR_RETURN(auto record,
                   state_->Open("WaitForPort", request.job_id(), visit));
  jobs::Milestone started;
  started.set_start(true);
  ASSIGN_OR_RETURN(
      JobStatus status,
      state_->tracker.Await(record, started, deadline, visit.stop()));
  v1::WaitForPortResponse response;
  if (status.job().state() == v1::Job::RUNNING) {
    RETURN_IF_ERROR(
        state_->CheckNotLeftToAnother(status, request.port(), visit));
    const absl::StatusOr<v1::PortMapping> port =
        WaitForListener(status.claim(), request.port(), deadline, visit.stop());
    if (port.ok()) {
      response.set_ready(true);
      *response.mutable_port() = *port;
    } else if (absl::IsAborted(port.status()) ||
               absl::IsDeadlineExceeded(port.status())) {
      ASSIGN_OR_RETURN(
          status, state_->tracker.Await(record, {}, deadline, visit.stop()));
    } else {
      return port.status();
    }
  }
  response.set_timed_out(!response.ready() && !IsFinal(status.job().state()));
  *response.mutable_job() = Presented(status.job());
  return response;
}

absl::StatusOr<v1::CheckPortResponse> Jobs::CheckPort(
    const v1::CheckPortRequest& request, std::stop_token stop) {
  const CallRegistry::Call visit(state_->calls, stop);
  const std::string& id = request.job_id();
  RETURN_IF_ERROR(CheckPortNumber(request.port()));
  RETURN_IF_ERROR(id.empty() ? state_->Permit("CheckPort", id, visit)
                             : state_->Open("CheckPort", id, visit).status());
  v1::CheckPortResponse response;
  ASSIGN_OR_RETURN(*response.mutable_status(),
                   state_->OwnerOfPort(request.port(), id, visit));
  return response;
}

std::vector<uint32_t> Jobs::SiblingPorts() {
  if (state_->options.engine == nullptr) return {};
  return state_->starter.SiblingPorts();
}

}  // namespace bailiff
