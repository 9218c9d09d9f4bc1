#ifndef BAILIFF_SERVICES_JOBS_LIVE_STORABLE_RESULT_H_
#define BAILIFF_SERVICES_JOBS_LIVE_STORABLE_RESULT_H_

#include "absl/strings/string_view.h"
#include "bailiff/v1/result.pb.h"

namespace bailiff::jobs {

// Takes out whatever could be a variable's value or the job's input. A plan can
// quote both, and arguments are what a shell has expanded its variables to.
// What `stored_command` shows already is no secret.
void DropWhatMayBeSecret(absl::string_view stored_command,
                         v1::RunResult& result);

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_STORABLE_RESULT_H_
