#ifndef BAILIFF_SERVICES_JOBS_OPTIONS_H_
#define BAILIFF_SERVICES_JOBS_OPTIONS_H_

#include <memory>
#include <string>

#include "absl/time/time.h"
#include "bailiff/jobs.h"
#include "bailiff/runner.h"

namespace bailiff {

class Engine;
namespace jobs {
class KeptOutputs;
}
namespace residents {
class Attachments;
}

struct Jobs::Options {
  // Must outlive this. Without one, everything works but `StartJob`.
  Engine* engine = nullptr;
  // Only without an engine, whose host says where it is. Default this
  // process's.
  std::string state_directory;
  std::string owner_key;
  // The `bailiff` program. Detached jobs need it.
  std::string supervisor_program;
  // Takes every record, in place of Bailiff's own stores.
  std::shared_ptr<JobStore> job_store;
  // Answers for the detached jobs that this starts or is asked about.
  ApprovalCallback approve;
  LostJobCallback settle_lost;
  DiagnosticsCallback diagnostics;
  // For one call of `job_store`, `settle_lost` or a listener.
  absl::Duration callback_timeout = absl::Seconds(30);
  // The runner's, if there is one. They must outlive this.
  jobs::KeptOutputs* kept_outputs = nullptr;
  residents::Attachments* attachments = nullptr;
};

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_JOBS_OPTIONS_H_
