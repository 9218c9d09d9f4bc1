#ifndef BAILIFF_AUTHORING_REPLAY_LOG_READER_H_
#define BAILIFF_AUTHORING_REPLAY_LOG_READER_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/audit_log.pb.h"
#include "base/handle.h"

namespace bailiff::audit {

// One line of any version so far. Fields and enum values that a later release
// has added are passed over.
absl::StatusOr<v1::AuditRecord> ParseRecord(absl::string_view line);

// Gives each line that is not blank, with its number. It holds one at a time,
// and stops with an error at one that is longer than any record.
absl::Status ReadLog(
    Handle::Native log,
    absl::FunctionRef<void(uint64_t, const absl::StatusOr<v1::AuditRecord>&)>
        take);

}  // namespace bailiff::audit

#endif  // BAILIFF_AUTHORING_REPLAY_LOG_READER_H_
