#ifndef BAILIFF_SERVICES_JOBS_LIVE_SUPERVISOR_PROCESS_H_
#define BAILIFF_SERVICES_JOBS_LIVE_SUPERVISOR_PROCESS_H_

#include <functional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "bailiff/plan.h"
#include "base/handle.h"
#include "services/jobs/live/channel.h"
#include "services/jobs/live/site.h"
#include "services/jobs/live/wire.pb.h"

namespace bailiff::jobs {

// The first argument with which `supervisor_program` is started.
inline constexpr char kSupervisorSubcommand[] = "__supervise";

inline constexpr absl::Duration kSupervisorReadyTime = absl::Seconds(30);

// The part from which a supervisor makes the same scope.
Order OrderFor(const Site& site);

// Starts a supervisor, gives it the order and `temp`, and returns once it is
// ready. It is no child of this process, and has none of its other descriptors,
// its environment or its terminal. Closing the channel unused dismisses it.
absl::StatusOr<Channel> StartSupervisor(const std::string& program,
                                        const Order& order, const Handle& temp,
                                        absl::Time deadline,
                                        const std::stop_token& stop);

// The platform's part. Call the result once the supervisor has answered, or has
// failed to.
absl::StatusOr<std::function<void()>> SpawnSupervisor(
    const std::string& program, const Handle& socket, const Handle& temp);

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_SUPERVISOR_PROCESS_H_
