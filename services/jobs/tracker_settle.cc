// The half of Tracker that decides what a record should say.

#include <algorithm>
#include <utility>

#include "base/file.h"
#include "base/status_macros.h"
#include "runner/text/progress.h"
#include "services/jobs/live/time_limit.h"
#include "services/jobs/store/stores.h"
#include "services/jobs/tracker.h"

namespace bailiff::jobs {
namespace {

constexpr uint64_t kLastLineBytes = 4096;
constexpr size_t kEvictionBatch = 16;
// A record changes only twice, so more conflicts mean a faulty store.
constexpr int kMaxConflicts = 5;

}  // namespace

absl::StatusOr<JobStatus> Tracker::FromFiles(const v1::JobRecord& record) {
  const JobFolder folder = FolderOf(record.job().id());
  absl::StatusOr<JobStatus> status = folder.ReadStatus();
  if (absl::IsNotFound(status.status())) {
    *status.emplace().mutable_job() = record.job();
  }
  if (!status.ok() || IsFinal(status->job().state())) return status;
  v1::Job& job = *status->mutable_job();
  LatestLine latest;
  for (const v1::Stream stream : {v1::STDERR, v1::STDOUT}) {
    const absl::StatusOr<FileInfo> file = Stat(folder.output(stream));
    const uint64_t size = file.ok() ? file->size : 0;
    stream == v1::STDERR ? job.set_stderr_bytes(size)
                         : job.set_stdout_bytes(size);
    const uint64_t tail = std::min(size, kLastLineBytes);
    latest.Add(Read(job.id(), stream, size - tail, tail).value_or(""),
               stream == v1::STDERR);
  }
  job.set_last_line(latest.line());
  if (const auto turns = Stat(folder.output(kTurnLog)); turns.ok()) {
    job.set_stream_turns(turns->size / kTurnBytes);
  }
  return status;
}

// A keeper writes its last status before it stops listening, so what the files
// say now is all that they ever will.
absl::StatusOr<JobStatus> Tracker::AfterKeeper(v1::JobRecord& record,
                                               const std::stop_token& stop) {
  ASSIGN_OR_RETURN(JobStatus status, FromFiles(record));
  if (IsFinal(status.job().state())) return Settle(record, std::move(status));
  // Another caller may have settled the job, and removed its files.
  absl::StatusOr<v1::JobRecord> stored =
      store_->Get(owner(), record.job().id());
  if (absl::IsDeadlineExceeded(stored.status())) {
    // That code would say that the keeper lives.
    return absl::UnavailableError(stored.status().message());
  }
  ASSIGN_OR_RETURN(record, std::move(stored));
  if (IsFinal(record.job().state())) return Settle(record, {});

  status.clear_claim();
  v1::Job& job = *status.mutable_job();
  job.set_state(v1::Job::UNKNOWN_OUTCOME);
  job.set_ended_us(absl::ToUnixMicros(absl::Now()));
  job.clear_published_ports();
  if (options_.settle_lost) {
    const absl::Status asked = AskHostAboutLoss(job, stop);
    if (stop.stop_requested()) return WaitError(stop);
    if (!asked.ok()) Report(asked);
  }
  return Settle(record, std::move(status));
}

absl::Status Tracker::AskHostAboutLoss(v1::Job& job,
                                       const std::stop_token& stop) {
  ASSIGN_OR_RETURN(
      const v1::Job verdict,
      CallWithin(options_.callback_timeout, stop, "the callback for lost jobs",
                 std::bind_front(options_.settle_lost, job)));
  if (verdict.id() != job.id() || !IsFinal(verdict.state()) ||
      !v1::Job::State_IsValid(verdict.state())) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the callback for lost jobs must return a final state for job ",
        job.id()));
  }
  job.set_state(verdict.state());
  if (verdict.has_result()) *job.mutable_result() = verdict.result();
  return absl::OkStatus();
}

// The first final state to be recorded stands. If the store cannot be written,
// callers still get the truth, and the next look tries again.
JobStatus Tracker::Settle(v1::JobRecord& record, JobStatus seen) {
  if (!IsFinal(record.job().state()) &&
      seen.job().state() > record.job().state()) {
    const absl::Status saved = Advance(record, seen.job());
    if (!saved.ok() && !absl::IsNotFound(saved)) Report(saved);
  }
  if (!IsFinal(record.job().state())) return seen;
  JobStatus recorded;
  *recorded.mutable_job() = record.job();
  return recorded;
}

absl::Status Tracker::Advance(v1::JobRecord& record, const v1::Job& job) {
  const std::lock_guard lock(settle_mutex_);
  absl::Status saved = StaleRevision();
  for (int tries = 0; tries < kMaxConflicts && absl::IsAborted(saved);
       ++tries) {
    ASSIGN_OR_RETURN(record, store_->Get(owner(), job.id()));
    const v1::Job::State known = record.job().state();
    if (IsFinal(known) || known >= job.state()) return absl::OkStatus();
    v1::JobRecord next = record;
    next.set_revision(record.revision() + 1);
    *next.mutable_job() = job;
    saved = store_->Update(next);
    if (saved.ok()) record = std::move(next);
  }
  return saved.ok() && IsFinal(job.state()) ? Evict(record) : saved;
}

// Removes the jobs that ended first, but never the one that has just ended.
absl::Status Tracker::Evict(const v1::JobRecord& latest) {
  ASSIGN_OR_RETURN(const auto totals, store_->Totals(owner()));
  int64_t count = 0;
  int64_t bytes = 0;
  for (const v1::JobTotal& total : totals) {
    if (!IsFinal(total.state())) continue;
    count += total.count();
    bytes += total.output_bytes();
  }
  const auto over = [&] {
    return std::cmp_greater(count, latest.keep_jobs()) ||
           std::cmp_greater(bytes, latest.keep_bytes());
  };
  for (bool removed = true; removed && count > 1 && over();) {
    removed = false;
    ASSIGN_OR_RETURN(
        const auto oldest,
        store_->List(owner(), {.selection = JobStore::Selection::kFinished,
                               .limit = kEvictionBatch}));
    for (const v1::JobRecord& record : oldest) {
      const v1::Job& job = record.job();
      if (!over() || !IsFinal(job.state()) || job.id() == latest.job().id()) {
        continue;
      }
      RETURN_IF_ERROR(Remove(job.id()));
      removed = true;
      count -= 1;
      bytes -= OutputBytes(job);
    }
  }
  return absl::OkStatus();
}

}  // namespace bailiff::jobs
