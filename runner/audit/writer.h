#ifndef BAILIFF_RUNNER_AUDIT_WRITER_H_
#define BAILIFF_RUNNER_AUDIT_WRITER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "bailiff/v1/audit_log.pb.h"
#include "bailiff/v1/redaction.pb.h"
#include "base/host.h"
#include "runner/redact/redactor.h"

namespace bailiff::audit {

inline constexpr uint32_t kLogVersion = 1;

// The one way into the log: it masks, shortens and stamps each record.
struct Writer {
  // A copy for the lines with this id, which also masks the values of the
  // secret ones among `variables`.
  Writer For(std::string new_id, const Variables& variables) const;

  absl::Status Write(v1::AuditRecord::Event event,
                     v1::AuditRecord record) const;

  std::string path;
  std::string policy_digest;
  std::string workspace;
  v1::RedactionPolicy redaction;
  std::string id;
  // The first knows the host's secrets, and the others a command's own.
  std::vector<Redactor> redactors;
};

}  // namespace bailiff::audit

#endif  // BAILIFF_RUNNER_AUDIT_WRITER_H_
