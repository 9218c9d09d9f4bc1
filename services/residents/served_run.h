#ifndef BAILIFF_SERVICES_RESIDENTS_SERVED_RUN_H_
#define BAILIFF_SERVICES_RESIDENTS_SERVED_RUN_H_

#include <memory>
#include <stop_token>

#include "services/residents/line.h"
#include "services/residents/resident.h"

namespace bailiff::residents {

// Runs a caller's command on this thread, until none of its processes is left.
// The caller has its result as soon as the command's own process has ended.
void ServeRun(Resident& resident, ExecuteCall call, std::shared_ptr<Line> line,
              const std::stop_token& resident_ends);

}  // namespace bailiff::residents

#endif  // BAILIFF_SERVICES_RESIDENTS_SERVED_RUN_H_
