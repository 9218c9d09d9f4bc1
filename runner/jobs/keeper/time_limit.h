#ifndef BAILIFF_RUNNER_JOBS_KEEPER_TIME_LIMIT_H_
#define BAILIFF_RUNNER_JOBS_KEEPER_TIME_LIMIT_H_

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "runner/jobs/keeper/waiting.h"

namespace bailiff::jobs {

// Calls the host's code on a thread of its own, and leaves it to finish alone
// at the limit or when `stop` asks. `call` takes a token that then says so,
// returns a Status or a StatusOr, and must own what it uses.
template <typename Function,
          typename Result = std::invoke_result_t<Function, std::stop_token>>
Result CallWithin(absl::Duration limit, const std::stop_token& stop,
                  absl::string_view what, Function call) {
  struct Outcome {
    std::mutex mutex;
    std::condition_variable_any changed;
    std::optional<Result> result;
  };
  const auto outcome = std::make_shared<Outcome>();
  std::jthread thread(
      [outcome, call = std::move(call)](std::stop_token unwanted) {
        Result result = call(std::move(unwanted));
        const std::lock_guard lock(outcome->mutex);
        outcome->result = std::move(result);
        outcome->changed.notify_all();
      });
  std::unique_lock lock(outcome->mutex);
  const absl::Status waited =
      WaitUntil(outcome->changed, lock, absl::Now() + limit, stop,
                [&] { return outcome->result.has_value(); });
  lock.unlock();
  if (waited.ok()) return *std::move(outcome->result);
  thread.request_stop();
  thread.detach();
  if (absl::IsCancelled(waited)) return waited;
  return absl::DeadlineExceededError(absl::StrCat(
      what, " did not answer within ", absl::FormatDuration(limit)));
}

}  // namespace bailiff::jobs

#endif  // BAILIFF_RUNNER_JOBS_KEEPER_TIME_LIMIT_H_
