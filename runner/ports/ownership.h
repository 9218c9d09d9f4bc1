#ifndef BAILIFF_RUNNER_PORTS_OWNERSHIP_H_
#define BAILIFF_RUNNER_PORTS_OWNERSHIP_H_

// Who listens on a port. The kernel's tables decide: nothing here connects to a
// port or signals a process.

#include <cstdint>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "bailiff/v1/network.pb.h"
#include "base/handle.h"
#include "runner/ports/port_claim.pb.h"

namespace bailiff {

using ports::PortClaim;

// The TCP ports that a run's own processes listen on, in order. `host` is 0
// where the host's loopback does not lead to the run alone. Empty once the run
// has ended.
absl::StatusOr<std::vector<v1::PortMapping>> ListeningPorts(
    const PortClaim& claim);

// Waits until the run listens on `port`, which is the host's number or else the
// run's own, and the host's loopback leads there. It fails with
//   Aborted             if the run ends first,
//   DeadlineExceeded    at the deadline, after looking at least once,
//   Cancelled           when `stop` asks,
//   FailedPrecondition  if the run listens on the port and does not publish it.
absl::StatusOr<v1::PortMapping> WaitForListener(const PortClaim& claim,
                                                uint32_t port,
                                                absl::Time deadline,
                                                std::stop_token stop = {});

// Who holds a port of the host's loopback. `jobs` has the running jobs that the
// caller may know of, by id, and `this_job` is one of the ids or empty. A port
// that is reserved for a job is that job's, even before the job listens.
absl::StatusOr<v1::PortStatus> CheckPortOwner(
    uint32_t port, const std::map<std::string, PortClaim>& jobs,
    absl::string_view this_job);

// The host's ports that the run publishes, less those that another process has
// taken. That can happen on the host's network, where no port is reserved.
std::vector<uint32_t> UncontestedPorts(const PortClaim& claim);

// Whether one of a run's processes holds the other end of a connection that was
// accepted in its network.
bool IsClientOfRun(int64_t init_pid, const Handle& accepted);

// Such as "pid 812 (node)", or "another process".
std::string DescribeHolder(const v1::PortStatus& status);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_PORTS_OWNERSHIP_H_
