#ifndef BAILIFF_SERVICES_JOBS_LIVE_RECORD_MASKER_H_
#define BAILIFF_SERVICES_JOBS_LIVE_RECORD_MASKER_H_

#include <optional>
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
               const internal::Launch& launch, bool has_input = false);

  const Redactor& redactor() const { return all_; }

  void AddOutput(absl::string_view bytes, bool from_stderr);
  void EndOutput();
  std::string LastLine() const;

  // Leaves a blocked program's words in its refusal and its mend, unless they
  // could be a variable's value or the job's input.
  void DropArguments(absl::string_view stored_command,
                     v1::Violation& violation) const;

 private:
  bool MayStore(absl::string_view stored_command, absl::string_view words,
                bool names_action) const;

  const bool has_input_;
  // The words of the job's variables and of its command.
  std::vector<std::string> pieces_;
  Redactor all_;
  // One for each stream, or none if the job was given no secret.
  std::vector<StreamRedactor> streams_;
  LatestLine latest_;
};

// Takes out whatever could be a variable's value or the job's input. A plan can
// quote both, and arguments are what a shell has expanded its variables to.
// What `stored_command` shows already is no secret. A job that never ran has no
// masker, and no violation.
void DropWhatMayBeSecret(absl::string_view stored_command,
                         const std::optional<RecordMasker>& masker,
                         v1::RunResult& result);

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_RECORD_MASKER_H_
