#include "services/jobs/events.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "base/status_macros.h"
#include "runner/text/progress.h"
#include "services/jobs/live/time_limit.h"

namespace bailiff::jobs {
namespace {

constexpr uint64_t kEventDataBytes = 64 << 10;
// Lets output gather, so that a chatty job does not flood the log.
constexpr absl::Duration kGatherTime = absl::Milliseconds(5);

v1::JobEvent NewEvent(v1::JobEvent::Kind kind, const std::string& id) {
  v1::JobEvent event;
  event.set_kind(kind);
  event.set_job_id(id);
  return event;
}

// The job may have got further by the time that its start is seen.
v1::JobEvent StartedEvent(const v1::Job& seen) {
  v1::JobEvent event = NewEvent(v1::JobEvent::STARTED, seen.id());
  v1::Job& job = *event.mutable_job() = seen;
  job.set_state(v1::Job::RUNNING);
  job.clear_ended_us();
  job.clear_result();
  job.clear_stdout_bytes();
  job.clear_stderr_bytes();
  if (job.has_stream_turns()) job.set_stream_turns(0);
  job.clear_last_line();
  return event;
}

// What a subscription's thread and its handle share.
struct Feed {
  std::stop_source cancel;
  std::mutex mutex;
  std::condition_variable_any changed;
  std::optional<absl::Status> end;
};

class FeedHandle : public Subscription {
 public:
  explicit FeedHandle(std::shared_ptr<Feed> feed) : feed_(std::move(feed)) {}
  ~FeedHandle() override { feed_->cancel.request_stop(); }

  absl::Status Wait(std::stop_token stop) override {
    std::unique_lock lock(feed_->mutex);
    RETURN_IF_ERROR(WaitUntil(feed_->changed, lock, absl::InfiniteFuture(),
                              stop, [this] { return feed_->end.has_value(); }));
    return *feed_->end;
  }

 private:
  const std::shared_ptr<Feed> feed_;
};

}  // namespace

void Events::Follow(const v1::JobRecord& record) {
  if (!log_.Open(record.job())) return;
  const absl::Status spawned =
      calls_.Spawn([this, record](const std::stop_token& stop) {
        const absl::Status watched = Watch(record, stop);
        if (watched.ok()) return;
        log_.Abandon(record.job().id());
        if (!stop.stop_requested()) tracker_.Report(watched);
      });
  if (!spawned.ok()) log_.Abandon(record.job().id());
}

absl::Status Events::Watch(v1::JobRecord record, const std::stop_token& stop) {
  const std::string id = record.job().id();
  ProgressPacer pacer;
  Milestone next;
  next.set_start(true);
  while (true) {
    ASSIGN_OR_RETURN(const JobStatus status,
                     tracker_.Await(record, next, pacer.due(), stop));
    const v1::Job& job = status.job();
    if (next.start() && job.pid() != 0) log_.Append(StartedEvent(job));
    next.set_start(job.state() == v1::Job::STARTING);
    next.set_stdout_beyond(
        LogOutput(id, v1::STDOUT, next.stdout_beyond(), job.stdout_bytes()));
    next.set_stderr_beyond(
        LogOutput(id, v1::STDERR, next.stderr_beyond(), job.stderr_bytes()));
    if (IsFinal(job.state())) {
      log_.Finish(Presented(job));
      return absl::OkStatus();
    }
    pacer.Offer(job.last_line());
    if (const std::optional<std::string> line = pacer.Take(absl::Now())) {
      v1::JobEvent event = NewEvent(v1::JobEvent::PROGRESS, id);
      event.set_line(*line);
      log_.Append(std::move(event));
    }
    RETURN_IF_ERROR(Pause(absl::Now() + kGatherTime, stop));
  }
}

uint64_t Events::LogOutput(const std::string& id, v1::Stream stream,
                           uint64_t logged, uint64_t total) {
  while (logged < total) {
    v1::JobEvent event = NewEvent(v1::JobEvent::OUTPUT, id);
    event.set_stream(stream);
    event.set_offset(logged);
    const uint64_t size = std::min(total - logged, kEventDataBytes);
    log_.Append(std::move(event), size);
    logged += size;
  }
  return logged;
}

absl::StatusOr<std::unique_ptr<Subscription>> Events::Subscribe(
    const v1::SubscribeRequest& request, JobListener listener) {
  ASSIGN_OR_RETURN(const uint64_t after, log_.StartOf(request));
  const auto feed = std::make_shared<Feed>();
  const absl::Status spawned =
      calls_.Spawn([this, feed, after, id = request.job_id(),
                    shared = std::make_shared<JobListener>(
                        std::move(listener))](const std::stop_token& shutdown) {
        const std::stop_callback on_shutdown(
            shutdown, [&] { feed->cancel.request_stop(); });
        const absl::Status end =
            Deliver(after, id, shared, feed->cancel.get_token());
        if (!end.ok() && !feed->cancel.stop_requested()) {
          tracker_.Report(
              {end.code(),
               absl::StrCat("a subscriber was dropped: ", end.message())});
        }
        const std::lock_guard lock(feed->mutex);
        feed->end = end;
        feed->changed.notify_all();
      });
  RETURN_IF_ERROR(spawned);
  return std::make_unique<FeedHandle>(feed);
}

absl::Status Events::Deliver(uint64_t after, const std::string& id,
                             const std::shared_ptr<JobListener>& listener,
                             const std::stop_token& stop) {
  while (true) {
    ASSIGN_OR_RETURN(std::optional<EventLog::Entry> entry,
                     log_.Next(after, id, stop));
    if (!entry) return absl::OkStatus();
    v1::JobEvent& event = entry->event;
    absl::StatusOr<std::string> data = tracker_.Read(
        event.job_id(), event.stream(), event.offset(), entry->data_size);
    if (!absl::IsNotFound(data.status())) {
      ASSIGN_OR_RETURN(*event.mutable_data(), std::move(data));
    }
    RETURN_IF_ERROR(CallWithin(
        listener_timeout_, stop, "its listener",
        [listener, event = std::move(event)](const std::stop_token&) {
          return (*listener)(event);
        }));
  }
}

}  // namespace bailiff::jobs
