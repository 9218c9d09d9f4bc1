#ifndef BAILIFF_SERVICES_JOBS_EVENT_LOG_H_
#define BAILIFF_SERVICES_JOBS_EVENT_LOG_H_

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/job.pb.h"

namespace bailiff::jobs {

// A runner's latest events. Writers never wait for readers, each of which has
// only a place in the log. Safe to share between threads.
class EventLog {
 public:
  struct Entry {
    v1::JobEvent event;
    // An OUTPUT event's data stays in the job's output until it is delivered.
    size_t data_size = 0;
  };

  explicit EventLog(size_t capacity = 65536) : capacity_(capacity) {}

  // True if the job is new to the log. The caller then appends its events and
  // ends with `Finish` or `Abandon`.
  bool Open(const v1::Job& job);
  void Append(v1::JobEvent event, size_t data_size = 0);
  void Finish(const v1::Job& job);
  void Abandon(const std::string& id);

  // The sequence after which a subscription begins.
  absl::StatusOr<uint64_t> StartOf(const v1::SubscribeRequest& request);

  // Waits for the next event, of one job if `id` is not empty, and moves
  // `after` to it. Empty once that job has no more.
  absl::StatusOr<std::optional<Entry>> Next(uint64_t& after,
                                            const std::string& id,
                                            const std::stop_token& stop);

 private:
  struct Span {
    // The sequence before the job's first event, and that of its last.
    uint64_t before = 0;
    std::optional<uint64_t> last;
    // False for a job that had ended before it was opened.
    bool counted = false;
  };
  struct Ended {
    int64_t created_us;
    int64_t ended_us;
    v1::JobTotal total;
  };

  // These need `mutex_`.
  uint64_t latest() const { return dropped_ + entries_.size(); }
  void Push(Entry entry);
  void Release(const Span& span);

  const size_t capacity_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::string series_;
  std::deque<Entry> entries_;
  uint64_t dropped_ = 0;
  std::map<std::string, Span> spans_;
  size_t running_ = 0;
  // Since `running_` was last 0.
  std::vector<Ended> ended_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_EVENT_LOG_H_
