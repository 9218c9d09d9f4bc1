#ifndef BAILIFF_SERVICES_JOBS_SUPERVISOR_PROCESS_H_
#define BAILIFF_SERVICES_JOBS_SUPERVISOR_PROCESS_H_

#include <functional>

#include "absl/status/statusor.h"
#include "base/handle.h"

namespace bailiff::supervisor {

struct Inheritance {
  Handle orders;
  // Invalid if the runner has no /tmp to share.
  Handle temp;
};

// Returns in a new process, which is not the host's child and is set up to idle
// cheaply. Fails, in this one, if no runner started it.
absl::StatusOr<Inheritance> LeaveHost();

// From now on, when the system asks this process to end, as before a reboot,
// `stop` is called in place of that, once and on a thread of its own.
absl::Status StopOnRequest(std::function<void()> stop);

// Gives the system back the memory that setting up has freed.
void ReleaseFreeMemory();

}  // namespace bailiff::supervisor

#endif  // BAILIFF_SERVICES_JOBS_SUPERVISOR_PROCESS_H_
