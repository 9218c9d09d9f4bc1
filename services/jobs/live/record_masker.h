#ifndef BAILIFF_SERVICES_JOBS_LIVE_RECORD_MASKER_H_
#define BAILIFF_SERVICES_JOBS_LIVE_RECORD_MASKER_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/v1/redaction.pb.h"
#include "bailiff/v1/result.pb.h"
#include "policy/scope/launch.pb.h"
#include "runner/redact/redactor.h"
#include "runner/text/progress.h"

namespace bailiff::jobs {

// Keeps the secrets that a job was given out of its record, whatever the policy
// says of its output. Used from one thread.
class RecordMasker {
 public:
  RecordMasker(const v1::RedactionPolicy& policy,
               const internal::Launch& launch);

  const Redactor& redactor() const { return all_; }

  void AddOutput(absl::string_view bytes, bool from_stderr);
  void EndOutput();
  std::string LastLine() const;

 private:
  Redactor all_;
  // One for each stream, or none if the job was given no secret.
  std::vector<StreamRedactor> streams_;
  LatestLine latest_;
};

// Takes out whatever could be a variable's value or the job's input. A plan can
// quote both, and arguments are what a shell has expanded its variables to.
// What `stored_command` shows already is no secret.
void DropWhatMayBeSecret(absl::string_view stored_command,
                         v1::RunResult& result);

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_RECORD_MASKER_H_
