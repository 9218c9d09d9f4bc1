#ifndef BAILIFF_SANDBOX_WINDOWS_JOB_OBJECT_H_
#define BAILIFF_SANDBOX_WINDOWS_JOB_OBJECT_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/handle.h"
#include "sandbox/spec.pb.h"

namespace bailiff::win32 {

// What a job object saw of its processes.
struct JobAccount {
  uint64_t cpu_time_us = 0;
  uint64_t peak_memory_bytes = 0;
  // The system kept the limits that it was given. Wine does not.
  bool limits_held = false;
  // The system keeps limits, but the job had none on the user interface.
  bool interface_open = false;
  bool memory_reached = false;
  bool processes_reached = false;
  bool cpu_time_reached = false;
};

// Holds one process tree. No process can leave it, and all die with its handle,
// and so with the host. It has no name by which a command could keep it open.
class JobObject {
 public:
  static constexpr uint32_t kKilledExitCode = 137;

  static absl::StatusOr<JobObject> Create(
      const internal::ResourceLimits& limits);

  const Handle& handle() const { return job_; }

  // Keeps the tree from other programs' windows, the clipboard and the system's
  // settings. For after the first process has joined, and before it runs.
  // Windows may then refuse to nest another job object in this one.
  absl::Status RestrictUserInterface() const;
  bool RestrictsUserInterface() const;

  // Takes in the system's notices, which otherwise pile up.
  void ReadNotices(absl::Duration patience = absl::ZeroDuration());

  void Kill() const;
  // Returns when no process is left.
  absl::StatusOr<JobAccount> KillAndWait();

 private:
  Handle job_;
  Handle notices_;
  JobAccount account_;
};

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_JOB_OBJECT_H_
