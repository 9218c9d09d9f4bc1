#ifndef BAILIFF_SANDBOX_WINDOWS_REPORT_H_
#define BAILIFF_SANDBOX_WINDOWS_REPORT_H_

#include <cstdint>

#include "bailiff/v1/result.pb.h"
#include "sandbox/spec.pb.h"
#include "sandbox/windows/job_object.h"

namespace bailiff::win32 {

// REDUCED means that the probe has passed.
v1::Guarantees DescribeGuarantees(v1::Level level, bool has_unconfined_drives);

// `killed` says that Bailiff ended the job while the command ran.
v1::RunResult DescribeEnd(const internal::ResourceLimits& limits,
                          uint64_t temp_bytes, const JobAccount& account,
                          uint32_t exit_code, bool killed);

// Says what was left open, if the job had no limits on the user interface.
void NoteOpenInterface(const JobAccount& account,
                       const absl::Status& station_guarded,
                       v1::RunResult& result);

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_REPORT_H_
