#ifndef BAILIFF_SERVICES_JOBS_SUPERVISOR_SUPERVISOR_H_
#define BAILIFF_SERVICES_JOBS_SUPERVISOR_SUPERVISOR_H_

namespace bailiff {

// The whole of the program behind a detached job. A `main` that is started with
// `kSupervisorSubcommand` (services/jobs/options.h) returns this, before it
// makes any thread. Unlike the library, it takes the process over.
int SupervisorMain();

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_JOBS_SUPERVISOR_SUPERVISOR_H_
