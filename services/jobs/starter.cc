#include "services/jobs/starter.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "base/file.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/network/network_settings.h"
#include "runner/engine/engine.h"
#include "runner/ports/ownership.h"
#include "runner/redact/named_secrets.h"
#include "services/jobs/job_request.h"
#include "services/jobs/live/job_server.h"
#include "services/jobs/live/record_masker.h"
#include "services/jobs/live/supervisor_process.h"
#include "services/jobs/store/stores.h"
#include "services/residents/directory.h"
#include "services/residents/remote_run.h"

namespace bailiff::jobs {
namespace {

constexpr char kStartMethod[] = "StartJob";

bool IsSameJob(const absl::StatusOr<v1::JobRecord>& kept,
               const v1::JobRecord& offered) {
  return kept.ok() && kept->job().id() == offered.job().id();
}

}  // namespace

absl::Status PortIsAnotherJobs(uint32_t port, absl::string_view holder) {
  return absl::FailedPreconditionError(
      absl::StrCat("port ", port, " leads to ", holder,
                   ", so this job cannot serve there. Stop that job first, or "
                   "use: network { "
                   "publish { inside: ",
                   port, " host: 0 } }"));
}

absl::StatusOr<v1::StartJobResponse> Starter::Start(
    const v1::StartJobRequest& request, const std::stop_token& stop) {
  RETURN_IF_ERROR(CheckName("label", request.label()));
  RETURN_IF_ERROR(CheckName("request_id", request.request_id()));
  RETURN_IF_ERROR(CompleteSize(request.terminal()).status());
  if (request.detached() && options_.supervisor_program.empty()) {
    return absl::FailedPreconditionError(
        "a detached job needs supervisor_program, the path of bailiff");
  }
  if (request.detached() && request.run().attach_resident()) {
    return absl::InvalidArgumentError(
        "a detached job would end with an attached resident");
  }
  if (!request.request_id().empty()) {
    auto earlier =
        tracker_.store().FindRequest(tracker_.owner(), request.request_id());
    if (earlier.ok()) return Replay(request, *std::move(earlier), stop);
    if (!absl::IsNotFound(earlier.status())) return earlier.status();
  }

  Engine& engine = *options_.engine;
  const PlanOptions how{.terminal = request.has_terminal(), .job = true};
  residents::Booking booking;
  residents::Ticket& ticket = booking.ticket;
  ASSIGN_OR_RETURN(PlannedRun run,
                   request.run().resident().empty()
                       ? engine.Plan(request.run(), how)
                       : residents::Directory(
                             Site::Of(scope(), options_.owner_key),
                             options_.supervisor_program, options_.attachments)
                             .Plan(request.run(), how, stop, booking));
  for (const std::string& note : ticket.notes()) {
    tracker_.Report(absl::AbortedError(note));
  }
  ticket.clear_notes();
  const Redactor redactor = engine.RedactorFor(request.run());
  v1::StartJobResponse response;
  if (auto refusal = engine.Admit(run, kStartMethod, stop)) {
    redactor.MaskFields(*refusal);
    *response.mutable_refusal() = *std::move(refusal);
    return response;
  }
  if (request.detached() || !request.run().resident().empty()) {
    engine.HandOverSecrets(run, stop);
  }

  if (stop.stop_requested()) return WaitError(stop);
  const std::string& workspace = scope().files.workspace();
  const v1::JobPolicy& bounds = scope().policy.settings().jobs();
  v1::JobRecord record;
  ASSIGN_OR_RETURN(*record.mutable_job(), DescribeJob(request, run, workspace));
  v1::Job& job = *record.mutable_job();
  const Redactor for_record =
      RecordMasker(scope().policy.settings().redact(), *run.launch).redactor();
  job.set_command(
      ToValidUtf8(MaskNamedSecrets(for_record.Mask(job.command()))));
  job.set_label(ToValidUtf8(for_record.Mask(job.label())));
  record.set_owner(tracker_.owner());
  record.set_revision(1);
  record.set_keep_jobs(bounds.keep_jobs());
  record.set_keep_bytes(bounds.keep_bytes());
  if (!request.request_id().empty()) {
    record.set_request_digest(RequestDigest(request, workspace));
  }
  Assignment assignment = Assign(request, run, record.job());
  assignment.set_resident_ticket(ticket.SerializeAsString());
  absl::StatusOr<v1::JobRecord> kept =
      request.detached() ? StartDetached(record, std::move(assignment), stop)
                         : StartAttached(record, std::move(assignment), stop);
  RETURN_IF_ERROR(kept.status());
  if (!IsSameJob(kept, record)) return Replay(request, *std::move(kept), stop);
  ASSIGN_OR_RETURN(*response.mutable_job(), AwaitStart(request, record, stop));
  ReportUnpublishedPorts(run.plan, response.job());
  redactor.MaskFields(run.plan);
  *response.mutable_plan() = std::move(run.plan);
  return response;
}

// Every job of a policy asks for its `listen_port`, so a job starts even if an
// earlier one has that. It may be a client. A server would only fail to bind.
void Starter::ReportUnpublishedPorts(const v1::Plan& plan, const v1::Job& job) {
  if (job.pid() == 0 || !job.resident().empty() ||
      job.state() == v1::Job::UNKNOWN_OUTCOME ||
      job.result().outcome() == v1::RunResult::ABORTED) {
    return;
  }
  const auto& published =
      job.has_result() ? job.result().published_ports() : job.published_ports();
  for (const v1::PortMapping& wanted : PortsToPublish(
           MergeNetworkGrants(scope().policy.settings().network(), plan))) {
    if (wanted.host() != 0 && std::ranges::count(published, wanted.host(),
                                                 &v1::PortMapping::host) == 0) {
      tracker_.Report(PortIsAnotherJobs(wanted.host(), "an earlier job"));
    }
  }
}

Assignment Starter::Assign(const v1::StartJobRequest& request,
                           const PlannedRun& run, const v1::Job& job) {
  Assignment assignment;
  *assignment.mutable_job() = job;
  *assignment.mutable_plan() = run.plan;
  assignment.set_launch(run.launch->SerializeAsString());
  if (request.run().has_stdin_bytes()) {
    assignment.set_input(request.run().stdin_bytes());
  }
  assignment.set_open_input(request.open_input());
  for (const uint32_t port : SiblingPorts()) assignment.add_sibling_ports(port);
  assignment.set_port_group(PortGroup());
  return assignment;
}

absl::StatusOr<v1::JobRecord> Starter::Record(const v1::JobRecord& record,
                                              const std::stop_token& stop) {
  // Detached jobs that ended with nobody looking become subject to retention.
  ASSIGN_OR_RETURN(std::vector<v1::JobRecord> live, tracker_.LiveRecords());
  for (v1::JobRecord& other : live) {
    if (other.job().detached() &&
        !Stat(tracker_.FolderOf(other.job().id()).socket()).ok()) {
      tracker_.Observe(other, stop).IgnoreError();
    }
  }
  const uint32_t most = scope().policy.settings().jobs().max_running();
  absl::StatusOr<v1::JobRecord> kept = tracker_.store().Insert(record, most);
  if (!absl::IsResourceExhausted(kept.status())) return kept;
  // Some of those that count as running may be lost.
  RETURN_IF_ERROR(tracker_.ObserveLive(stop).status());
  kept = tracker_.store().Insert(record, most);
  if (!absl::IsResourceExhausted(kept.status())) return kept;
  return absl::ResourceExhaustedError(absl::StrCat(
      kept.status().message(), ": the policy allows ", most,
      " at once. Stop one, or set: jobs { max_running: ", uint64_t{most} + 1,
      " }"));
}

absl::StatusOr<v1::JobRecord> Starter::StartAttached(
    const v1::JobRecord& record, Assignment assignment,
    const std::stop_token& stop) {
  const std::string& id = record.job().id();
  // A record that other processes can see needs a keeper that they can reach.
  std::optional<JobFolder> folder;
  if (options_.job_store != nullptr || NeedsLastingRecord(record.job())) {
    folder = tracker_.FolderOf(id);
  }
  ASSIGN_OR_RETURN(const std::shared_ptr<LiveJob> job,
                   LiveJob::Create(std::move(assignment), folder));
  absl::StatusOr<std::unique_ptr<JobServer>> listening = nullptr;
  if (folder) listening = JobServer::Start(job);
  tracker_.AddLocal(id, job);
  absl::StatusOr<v1::JobRecord> kept =
      listening.ok() ? Record(record, stop) : listening.status();
  if (!IsSameJob(kept, record)) {
    tracker_.DropLocal(id);
    job->Abandon();
    return kept;
  }
  events_.Follow(record);
  // The server answers for the job until its end is recorded.
  const auto settle = [this, job, record,
                       server =
                           std::shared_ptr<JobServer>(*std::move(listening))] {
    v1::JobRecord latest = record;
    tracker_.Observe(latest, {}).IgnoreError();
    if (job->folder()) tracker_.DropLocal(record.job().id());
  };
  const absl::Status spawned =
      calls_.Spawn([this, job, settle](const std::stop_token& shutdown) {
        const std::stop_callback on_shutdown(shutdown, [&] {
          Call call;
          call.set_stop(true);
          job->Serve(call);
        });
        job->Run(*options_.engine,
                 {.in_resident = std::bind_front(residents::ExecuteJob,
                                                 options_.approve)});
        settle();
      });
  if (!spawned.ok()) {
    job->Fail(spawned);
    settle();
  }
  return kept;
}

absl::StatusOr<v1::JobRecord> Starter::StartDetached(
    const v1::JobRecord& record, Assignment assignment,
    const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Handle temp, options_.engine->ShareTemp());
  Order order = OrderFor(Site::Of(scope(), options_.owner_key));
  *order.mutable_assignment() = std::move(assignment);
  order.set_jobs_directory(tracker_.directory());
  absl::StatusOr<Channel> supervisor =
      StartSupervisor(options_.supervisor_program, order, temp,
                      absl::Now() + kSupervisorReadyTime, stop);
  absl::StatusOr<v1::JobRecord> kept =
      supervisor.ok() ? Record(record, stop) : supervisor.status();
  if (!IsSameJob(kept, record)) {
    // The supervisor does this too, if it lives, but later.
    tracker_.FolderOf(record.job().id()).Remove().IgnoreError();
    return kept;
  }
  attendant_.Attach(record.job(), stop);
  events_.Follow(record);
  // If the supervisor has died, the job turns out to be lost.
  supervisor->Send(Call(), absl::Now() + kPatience).IgnoreError();
  return kept;
}

absl::StatusOr<v1::StartJobResponse> Starter::Replay(
    const v1::StartJobRequest& request, v1::JobRecord record,
    const std::stop_token& stop) {
  v1::Operation operation;
  operation.set_method(kStartMethod);
  operation.set_job_id(record.job().id());
  RETURN_IF_ERROR(options_.engine->Permit(operation, stop));
  if (record.request_digest() !=
      RequestDigest(request, scope().files.workspace())) {
    return absl::AlreadyExistsError(absl::StrCat(
        "the request id \"", EscapeForDisplay(request.request_id()),
        "\" was already used for another command, by job ", record.job().id()));
  }
  attendant_.Attach(record.job(), stop);
  if (!IsFinal(record.job().state())) events_.Follow(record);
  v1::StartJobResponse response;
  response.set_reused(true);
  ASSIGN_OR_RETURN(*response.mutable_job(),
                   AwaitStart(request, std::move(record), stop));
  return response;
}

absl::StatusOr<v1::Job> Starter::AwaitStart(const v1::StartJobRequest& request,
                                            v1::JobRecord record,
                                            const std::stop_token& stop) {
  const uint64_t launch_ms =
      scope().policy.settings().limits().launch_timeout_ms();
  Milestone started;
  started.set_start(true);
  absl::StatusOr<JobStatus> status =
      record.job().state() == v1::Job::STARTING
          ? tracker_.Await(record, started,
                           MillisecondsFromNow(launch_ms) + kPatience, stop)
          : tracker_.Observe(record, stop);
  if (status.ok() && request.wait_ms() > 0 && !IsFinal(status->job().state())) {
    status = tracker_.Await(record, Milestone(),
                            MillisecondsFromNow(request.wait_ms()), stop);
  }
  // The job exists, so even a caller that cancels must learn its id.
  if (absl::IsCancelled(status.status())) return Presented(record.job());
  RETURN_IF_ERROR(status.status());
  return Presented(status->job());
}

std::string Starter::PortGroup() const {
  return Site::Of(scope(), tracker_.owner()).group();
}

std::vector<uint32_t> Starter::SiblingPorts() {
  std::vector<PortClaim> claims = tracker_.LocalClaims();
  const std::string group = PortGroup();
  for (const JobFolder& folder :
       JobFolder::Publishers(tracker_.directory(), group)) {
    // A dead job's port may be a stranger's by now.
    const absl::Status keeper = Channel::Connect(folder.socket()).status();
    if (absl::IsNotFound(keeper)) folder.UnmarkPublisher(group);
    const absl::StatusOr<JobStatus> status = folder.ReadStatus();
    if (keeper.ok() && status.ok()) claims.push_back(status->claim());
  }
  std::set<uint32_t> ports;
  for (const PortClaim& claim : claims) {
    for (const uint32_t port : UncontestedPorts(claim)) ports.insert(port);
  }
  return {ports.begin(), ports.end()};
}

}  // namespace bailiff::jobs
