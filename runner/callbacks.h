#ifndef BAILIFF_RUNNER_CALLBACKS_H_
#define BAILIFF_RUNNER_CALLBACKS_H_

#include <functional>
#include <stop_token>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/result.pb.h"

namespace bailiff {

// Callbacks run on Bailiff's threads, several at once when calls overlap, and
// must not throw. One that outlasts its time limit is left to finish alone, so
// it should own what it uses. Its token says when the answer is no longer
// wanted.

// Decides an ASK.
using ApprovalCallback =
    std::function<bool(const v1::ApprovalRequest&, std::stop_token)>;

// Sees every operation that the policy has not refused. An error refuses it.
using GuardCallback =
    std::function<absl::Status(const v1::Operation&, std::stop_token)>;

// Gets a run's output in order, one call at a time. The command waits while the
// listener is behind. An error ends the run.
using OutputListener = std::function<absl::Status(const v1::OutputChunk&)>;

// Gets the latest line of output, at most four times a second.
using ProgressListener = std::function<void(absl::string_view line)>;

// Hears of trouble that belongs to no call, such as a failing subscriber.
using DiagnosticsCallback = std::function<void(const absl::Status&)>;

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_CALLBACKS_H_
