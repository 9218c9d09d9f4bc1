#ifndef BAILIFF_SERVICES_JOBS_LIVE_SUPERVISOR_HANDLES_H_
#define BAILIFF_SERVICES_JOBS_LIVE_SUPERVISOR_HANDLES_H_

#include "base/handle.h"

namespace bailiff::jobs {

// All that a supervisor inherits, besides /dev/null as its standard streams:
// the socket that brings its order, and the runner's /tmp if there is one.
inline constexpr Handle::Native kOrderHandle = 3;
inline constexpr Handle::Native kTempHandle = 4;

// On Windows these variables hold the handles' values.
inline constexpr char kOrderVariable[] = "BAILIFF_ORDER_HANDLE";
inline constexpr char kTempVariable[] = "BAILIFF_TEMP_HANDLE";

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_SUPERVISOR_HANDLES_H_
