#include "services/jobs/tracker.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/host.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "services/jobs/live/channel.h"
#include "services/jobs/live/private_files.h"
#include "services/jobs/live/time_limit.h"
#include "services/jobs/options.h"
#include "services/jobs/store/stores.h"

namespace bailiff::jobs {
namespace {

// For a call that changes something, whose failure costs more than a mark.
constexpr absl::Duration kLongPatience = absl::Seconds(5);
constexpr size_t kLiveJobsNamed = 20;

std::string JobsDirectory(const Jobs::Options& options) {
  // With an engine it is always the host's, which is hidden from commands.
  const std::string state =
      options.engine != nullptr ? options.engine->scope().host.StateDirectory()
      : options.state_directory.empty() ? Host::Current().StateDirectory()
                                        : options.state_directory;
  return JoinPath(state, "jobs");
}

}  // namespace

v1::Job Presented(v1::Job job) {
  const int64_t from =
      job.started_us() != 0 ? job.started_us() : job.created_us();
  const int64_t to =
      IsFinal(job.state()) ? job.ended_us() : absl::ToUnixMicros(absl::Now());
  job.set_elapsed_ms(std::max<int64_t>(to - from, 0) / 1000);
  return job;
}

Tracker::Tracker(const Jobs::Options& options)
    : options_(options),
      directory_(JobsDirectory(options)),
      store_(
          options.job_store == nullptr
              ? NewDefaultStore(directory_)
              : NewCheckedStore(options.job_store, options.callback_timeout)) {}

void Tracker::Report(const absl::Status& trouble) const {
  if (!options_.diagnostics) return;
  CallWithin(options_.callback_timeout, {}, "diagnostics",
             [tell = options_.diagnostics, trouble](const std::stop_token&) {
               tell(trouble);
               return absl::OkStatus();
             })
      .IgnoreError();
}

void Tracker::AddLocal(const std::string& id, std::shared_ptr<LiveJob> job) {
  const std::lock_guard lock(local_mutex_);
  local_[id] = std::move(job);
}

void Tracker::DropLocal(const std::string& id) {
  const std::lock_guard lock(local_mutex_);
  local_.erase(id);
}

std::shared_ptr<LiveJob> Tracker::Local(const std::string& id) {
  const std::lock_guard lock(local_mutex_);
  const auto found = local_.find(id);
  return found == local_.end() ? nullptr : found->second;
}

std::vector<ports::PortClaim> Tracker::LocalClaims() {
  const std::lock_guard lock(local_mutex_);
  std::vector<ports::PortClaim> claims;
  for (const auto& [id, job] : local_) {
    ports::PortClaim claim = job->claim();
    if (!claim.published().empty()) claims.push_back(std::move(claim));
  }
  return claims;
}

absl::StatusOr<v1::JobRecord> Tracker::Find(const std::string& id,
                                            const std::stop_token& stop) {
  absl::StatusOr<v1::JobRecord> record =
      IsJobId(id) ? store_->Get(owner(), id) : NoSuchRecord();
  if (!absl::IsNotFound(record.status())) return record;
  ASSIGN_OR_RETURN(const auto live, ObserveLive(stop));
  std::string message = absl::StrCat(
      "there is no job \"", EscapeForDisplay(id.substr(0, 64)), "\"; ",
      live.empty() ? "no job is running" : "these are running:");
  size_t named = 0;
  for (const auto& [live_id, status] : live) {
    if (named++ == kLiveJobsNamed) {
      absl::StrAppend(&message, " and ", live.size() - kLiveJobsNamed, " more");
      break;
    }
    absl::StrAppend(&message, " ", live_id, " (",
                    EscapeForDisplay(status.job().label()), ")");
  }
  return absl::NotFoundError(message);
}

absl::StatusOr<std::vector<v1::JobRecord>> Tracker::LiveRecords() {
  return store_->List(owner(), {.selection = JobStore::Selection::kLive,
                                .limit = std::numeric_limits<int32_t>::max()});
}

absl::StatusOr<Reply> Tracker::Exchange(const std::string& id, const Call& call,
                                        absl::Time deadline,
                                        const std::stop_token& stop) {
  if (const std::shared_ptr<LiveJob> job = Local(id)) {
    if (call.has_until()) {
      RETURN_IF_ERROR(job->Await(call.until(), deadline, stop));
    }
    return job->Serve(call);
  }
  ASSIGN_OR_RETURN(Channel channel, Channel::Connect(FolderOf(id).socket()));
  // Ending the wait this way takes no second descriptor for each idle job.
  const std::stop_callback on_stop(stop, [&] { channel.HangUp(); });
  Reply reply;
  absl::Status status = channel.Send(call, deadline);
  if (status.ok()) status = channel.Receive(reply, deadline);
  if (status.ok()) return reply;
  return stop.stop_requested() ? WaitError(stop) : status;
}

absl::StatusOr<JobStatus> Tracker::Inquire(v1::JobRecord& record,
                                           const Call& call,
                                           absl::Time deadline,
                                           const std::stop_token& stop) {
  if (IsFinal(record.job().state())) return Settle(record, {});
  absl::StatusOr<Reply> reply = absl::UnavailableError("");
  // A dying process drops its connections a moment before it stops listening.
  for (int tries = 0; tries < 5 && absl::IsUnavailable(reply.status());
       ++tries) {
    reply = Exchange(record.job().id(), call, deadline, stop);
  }
  if (absl::IsNotFound(reply.status())) return AfterKeeper(record, stop);
  RETURN_IF_ERROR(reply.status());
  RETURN_IF_ERROR(ErrorOf(*reply));
  return Settle(record, reply->status());
}

absl::StatusOr<JobStatus> Tracker::Observe(v1::JobRecord& record,
                                           const std::stop_token& stop,
                                           absl::Duration patience) {
  absl::StatusOr<JobStatus> status =
      Inquire(record, Call(), absl::Now() + patience, stop);
  if (!absl::IsDeadlineExceeded(status.status())) return status;
  ASSIGN_OR_RETURN(JobStatus last_known, FromFiles(record));
  last_known = Settle(record, std::move(last_known));
  last_known.mutable_job()->set_unresponsive(
      !IsFinal(last_known.job().state()));
  return last_known;
}

absl::StatusOr<std::map<std::string, JobStatus>> Tracker::ObserveLive(
    const std::stop_token& stop) {
  ASSIGN_OR_RETURN(std::vector<v1::JobRecord> records, LiveRecords());
  std::map<std::string, JobStatus> live;
  absl::Duration patience = kPatience;
  for (v1::JobRecord& record : records) {
    absl::StatusOr<JobStatus> status = Observe(record, stop, patience);
    if (absl::IsNotFound(status.status())) continue;
    RETURN_IF_ERROR(status.status());
    // Supervisors tend to be frozen all together, and must not hold up a list.
    if (status->job().unresponsive()) patience = kPatience / 10;
    if (!IsFinal(status->job().state())) {
      live[record.job().id()] = *std::move(status);
    }
  }
  return live;
}

absl::StatusOr<JobStatus> Tracker::Await(v1::JobRecord& record,
                                         const Milestone& milestone,
                                         absl::Time deadline,
                                         const std::stop_token& stop) {
  Call call;
  *call.mutable_until() = milestone;
  while (absl::Now() < deadline) {
    absl::StatusOr<JobStatus> status = Inquire(record, call, deadline, stop);
    if (!absl::IsDeadlineExceeded(status.status())) return status;
    // Early only if a frozen keeper has no room for one more connection.
    RETURN_IF_ERROR(Pause(std::min(deadline, absl::Now() + kPatience), stop));
  }
  return Observe(record, stop);
}

absl::StatusOr<Reply> Tracker::Command(v1::JobRecord& record, const Call& call,
                                       const std::stop_token& stop) {
  const absl::Status ended = absl::FailedPreconditionError("the job has ended");
  if (record.job().state() == v1::Job::STARTING) {
    Milestone started;
    started.set_start(true);
    RETURN_IF_ERROR(
        Await(record, started, absl::Now() + kLongPatience, stop).status());
  }
  if (IsFinal(record.job().state())) return ended;
  absl::StatusOr<Reply> reply =
      Exchange(record.job().id(), call, absl::Now() + kLongPatience, stop);
  if (absl::IsNotFound(reply.status()) || absl::IsUnavailable(reply.status())) {
    return ended;
  }
  if (absl::IsDeadlineExceeded(reply.status())) {
    return absl::DeadlineExceededError(
        "the job's supervisor does not answer, and may yet act on the call");
  }
  if (reply.ok()) RETURN_IF_ERROR(ErrorOf(*reply));
  return reply;
}

absl::StatusOr<JobStatus> Tracker::Stop(v1::JobRecord& record,
                                        const std::stop_token& stop) {
  Call call;
  call.set_stop(true);
  while (true) {
    absl::StatusOr<JobStatus> status =
        Inquire(record, call, absl::Now() + kLongPatience, stop);
    if (absl::IsDeadlineExceeded(status.status())) {
      if (!record.job().detached()) {
        return absl::DeadlineExceededError(
            "the job is attached to another host, which does not answer");
      }
      // Its sandbox dies with it.
      const absl::Status killed = ChannelListener::Kill(
          FolderOf(record.job().id()).socket(), absl::Now() + kLongPatience);
      if (absl::IsNotFound(killed)) continue;
      RETURN_IF_ERROR(killed);
    } else if (!status.ok() || IsFinal(status->job().state())) {
      return status;
    }
    status = Await(record, Milestone(), absl::Now() + kLongPatience, stop);
    if (!status.ok() || IsFinal(status->job().state())) return status;
  }
}

absl::StatusOr<std::string> Tracker::Read(const std::string& id,
                                          v1::Stream stream, uint64_t offset,
                                          size_t size) {
  if (size == 0) return "";
  const std::shared_ptr<LiveJob> job = Local(id);
  if (job != nullptr && !job->folder()) {
    return job->ReadFromMemory(stream, offset, size);
  }
  absl::StatusOr<std::string> bytes =
      ReadRange(FolderOf(id).output(stream), offset, size);
  if (!absl::IsNotFound(bytes.status())) return bytes;
  return absl::NotFoundError(
      absl::StrCat("the output of job ", id, " has been removed"));
}

std::optional<LastScreen> Tracker::ScreenOf(const std::string& id) {
  const std::shared_ptr<LiveJob> job = Local(id);
  return job != nullptr && !job->folder() ? job->last_screen()
                                          : FolderOf(id).ReadScreen();
}

absl::Status Tracker::Remove(const std::string& id) {
  // The files go first: a crash between the two leaves a record that can be
  // removed again, and not files that nothing knows of.
  RETURN_IF_ERROR(FolderOf(id).Remove());
  RETURN_IF_ERROR(store_->Remove(owner(), id));
  DropLocal(id);
  return absl::OkStatus();
}

}  // namespace bailiff::jobs
