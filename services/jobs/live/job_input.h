#ifndef BAILIFF_SERVICES_JOBS_LIVE_JOB_INPUT_H_
#define BAILIFF_SERVICES_JOBS_LIVE_JOB_INPUT_H_

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "bailiff/v1/job.pb.h"
#include "base/handle.h"
#include "sandbox/input.h"

namespace bailiff::jobs {

// A running job's stdin or keyboard. No call waits for the job to read: what
// does not fit is queued in memory, and a thread feeds it in while there is
// any. Safe to share between threads.
class JobInput {
 public:
  // `control` is null where the handle itself can resize and hang up.
  JobInput(Handle handle, bool terminal,
           std::shared_ptr<TerminalControl> control, std::string first_bytes);
  ~JobInput();

  // True for a replay, which writes nothing.
  absl::StatusOr<bool> Write(const v1::WriteInputRequest& request);

  // For a terminal only.
  absl::Status Resize(const v1::TerminalSize& size);
  absl::Status Interrupt();
  void HangUp();

 private:
  void Remember(const std::string& request_id, std::string digest);
  absl::Status Enqueue(std::string bytes);
  void Discard();
  // Writes what fits. True if some is left.
  bool Drain();
  void Feed(const std::stop_token& stop);

  const bool terminal_;
  const std::shared_ptr<TerminalControl> control_;
  std::mutex mutex_;
  Handle handle_;
  std::deque<std::string> queue_;
  size_t front_written_ = 0;
  size_t queued_bytes_ = 0;
  bool closed_ = false;
  bool in_line_ = false;
  bool feeding_ = false;
  std::map<std::string, std::string> digest_by_request_;
  std::deque<std::string> requests_in_order_;
  std::stop_source stop_;
  std::thread feeder_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_JOB_INPUT_H_
