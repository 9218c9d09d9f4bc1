#include "services/jobs/event_log.h"

#include <algorithm>
#include <utility>

#include "services/jobs/live/job_folder.h"
#include "services/jobs/live/waiting.h"
#include "services/jobs/store/stores.h"

namespace bailiff::jobs {

bool EventLog::Open(const v1::Job& job) {
  const std::lock_guard lock(mutex_);
  const Span span{.before = latest(), .counted = !IsFinal(job.state())};
  if (!spans_.emplace(job.id(), span).second) return false;
  if (span.counted) ++running_;
  return true;
}

void EventLog::Append(v1::JobEvent event, size_t data_size) {
  const std::lock_guard lock(mutex_);
  Push({std::move(event), data_size});
}

void EventLog::Push(Entry entry) {
  if (series_.empty()) series_ = RandomId();
  entry.event.set_series(series_);
  entry.event.set_sequence(latest() + 1);
  entries_.push_back(std::move(entry));
  if (entries_.size() > capacity_) {
    const v1::JobEvent& oldest = entries_.front().event;
    if (oldest.kind() == v1::JobEvent::FINISHED) spans_.erase(oldest.job_id());
    entries_.pop_front();
    ++dropped_;
  }
  changed_.notify_all();
}

void EventLog::Finish(const v1::Job& job) {
  Entry entry;
  entry.event.set_kind(v1::JobEvent::FINISHED);
  entry.event.set_job_id(job.id());
  *entry.event.mutable_job() = job;
  const std::lock_guard lock(mutex_);
  Push(std::move(entry));
  Span& span = spans_[job.id()];
  span.last = latest();
  if (span.counted) {
    Ended& ended = ended_.emplace_back(Ended{job.created_us(), job.ended_us()});
    ended.total.set_state(job.state());
    ended.total.set_count(1);
    ended.total.set_output_bytes(OutputBytes(job));
  }
  Release(span);
}

void EventLog::Abandon(const std::string& id) {
  const std::lock_guard lock(mutex_);
  Release(spans_.extract(id).mapped());
  changed_.notify_all();
}

// A job's end is logged a little late, perhaps after the next job's start, so
// their own times decide which jobs overlapped.
void EventLog::Release(const Span& span) {
  if (!span.counted || --running_ > 0) return;
  std::vector<Ended> ended = std::exchange(ended_, {});
  std::ranges::sort(ended, {}, &Ended::created_us);
  for (size_t first = 0, next = 0; first < ended.size(); first = next) {
    std::vector<v1::JobTotal> totals;
    for (int64_t until = ended[first].created_us;
         next < ended.size() && ended[next].created_us <= until; ++next) {
      until = std::max(until, ended[next].ended_us);
      AddTotal(totals, ended[next].total);
    }
    if (next - first < 2) continue;
    Entry entry;
    entry.event.set_kind(v1::JobEvent::ALL_FINISHED);
    entry.event.mutable_totals()->Assign(totals.begin(), totals.end());
    Push(std::move(entry));
  }
}

absl::StatusOr<uint64_t> EventLog::StartOf(
    const v1::SubscribeRequest& request) {
  const std::lock_guard lock(mutex_);
  if (!request.series().empty() && request.series() != series_) {
    return absl::OutOfRangeError(
        "those events were another runner's: subscribe from the start, or read "
        "output by offset");
  }
  const uint64_t after = request.after_sequence();
  if (after == 0) {
    const auto span = spans_.find(request.job_id());
    return std::max(dropped_, span == spans_.end() ? 0 : span->second.before);
  }
  if (after >= dropped_ && after <= latest()) return after;
  return absl::OutOfRangeError(absl::StrCat("cannot resume after event ", after,
                                            ", only after ", dropped_, " to ",
                                            latest()));
}

absl::StatusOr<std::optional<EventLog::Entry>> EventLog::Next(
    uint64_t& after, const std::string& id, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    if (after < dropped_) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "the subscriber fell more than ", capacity_, " events behind"));
    }
    const auto span = spans_.find(id);
    if (span != spans_.end() && span->second.last &&
        after >= *span->second.last) {
      return std::nullopt;
    }
    if (after < latest()) {
      const Entry& entry = entries_[after++ - dropped_];
      if (id.empty() || entry.event.job_id() == id) return entry;
    } else if (!id.empty() && span == spans_.end()) {
      return absl::UnavailableError("the job can no longer be followed");
    } else {
      changed_.wait(lock, stop, [&] {
        return after < latest() || (!id.empty() && !spans_.contains(id));
      });
    }
  }
  return WaitError(stop);
}

}  // namespace bailiff::jobs
