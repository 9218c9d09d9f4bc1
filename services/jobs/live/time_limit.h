#ifndef BAILIFF_SERVICES_JOBS_LIVE_TIME_LIMIT_H_
#define BAILIFF_SERVICES_JOBS_LIVE_TIME_LIMIT_H_

#include <memory>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "runner/engine/host_call.h"
#include "services/jobs/live/waiting.h"

namespace bailiff::jobs {

// Calls the host's code on a thread of its own, and leaves it to finish alone
// at the limit or when `stop` asks. `call` takes a token that then says so,
// returns a Status or a StatusOr, and must own what it uses.
template <typename Function,
          typename Result = std::invoke_result_t<Function, std::stop_token>>
Result CallWithin(absl::Duration limit, const std::stop_token& stop,
                  absl::string_view what, Function call) {
  struct Shared {
    std::optional<Function> call;
    std::optional<Result> result;
  };
  const auto shared = std::make_shared<Shared>();
  shared->call.emplace(std::move(call));
  const std::optional<absl::Status> ran =
      HostCall([shared](std::stop_token unwanted) {
        shared->result = (*shared->call)(std::move(unwanted));
        // What is the host's is let go before the caller goes on.
        shared->call.reset();
        return absl::OkStatus();
      }).Wait(limit, stop);
  if (ran && ran->ok()) return *std::move(shared->result);
  if (ran) return absl::UnavailableError(ran->message());
  if (stop.stop_requested()) return WaitError(stop);
  return absl::DeadlineExceededError(absl::StrCat(
      what, " did not answer within ", absl::FormatDuration(limit)));
}

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_TIME_LIMIT_H_
