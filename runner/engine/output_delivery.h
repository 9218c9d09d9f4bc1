#ifndef BAILIFF_RUNNER_ENGINE_OUTPUT_DELIVERY_H_
#define BAILIFF_RUNNER_ENGINE_OUTPUT_DELIVERY_H_

#include <array>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "bailiff/runner.h"
#include "runner/text/progress.h"

namespace bailiff {

// Hands output and progress to the host's listeners, on a thread of its own, so
// that a slow listener never keeps the run from being supervised.
class OutputDelivery {
 public:
  struct Condition {
    // No more output should be read for now.
    bool full = false;
    bool idle = true;
    // When the call under way began, or the next will.
    absl::Time busy_since = absl::InfiniteFuture();
    absl::Status failure;
  };

  // `on_change` says that the condition is worth another look.
  OutputDelivery(OutputListener listener, ProgressListener progress,
                 std::function<void()> on_change);
  // Drops what is undelivered, and leaves a call under way to finish alone.
  ~OutputDelivery();

  // `buffer` is as in `Sandbox::Output`. If it is given, `bytes` do not last.
  void Add(v1::Stream stream, absl::string_view bytes, std::string* buffer);
  // After the last `Add`.
  void Flush();

  // To be called by `progress_due`.
  void ReportProgress(absl::Time now);
  absl::Time progress_due() const { return pacer_.due(); }

  Condition condition(absl::Time now) const;

 private:
  struct Shared {
    void Deliver();

    OutputListener listener;
    ProgressListener progress;
    std::mutex mutex;
    std::condition_variable changed;
    std::function<void()> on_change;
    std::deque<v1::OutputChunk> chunks;
    size_t queued_bytes = 0;
    // Delivered chunks' memory, for use again.
    std::vector<std::string> spare;
    std::optional<std::string> line;
    std::optional<absl::Time> busy_since;
    absl::Status failure;
    bool flushed = false;
    bool closed = false;
  };

  void Enqueue(v1::Stream stream, std::string bytes);
  void Notify(std::unique_lock<std::mutex> lock);
  std::string TakeSpare();

  std::shared_ptr<Shared> shared_;
  std::thread thread_;
  uint64_t sequence_ = 0;
  // The start of a character whose end has not come yet.
  std::array<std::string, 2> unfinished_;
  LatestLine latest_;
  ProgressPacer pacer_;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_OUTPUT_DELIVERY_H_
