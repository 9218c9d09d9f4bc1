#include "services/jobs/live/record_masker.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/utf8.h"
#include "runner/redact/named_secrets.h"

namespace bailiff::jobs {

RecordMasker::RecordMasker(const v1::RedactionPolicy& policy,
                           const internal::Launch& launch) {
  Variables given = VariablesOf(launch.environment());
  for (std::string& value :
       FindNamedSecrets(absl::StrJoin(launch.argv(), " "))) {
    given[absl::StrCat("SECRET=", given.size())] = std::move(value);
  }
  v1::RedactionPolicy strictest = Redactor::Strictest(policy);
  all_ = {strictest, given};
  // Looking for shapes in all of the output would slow every job.
  strictest.set_known_shapes(false);
  if (const Redactor values(strictest, given); values.active()) {
    streams_.assign(2, StreamRedactor(values));
  }
}

void RecordMasker::AddOutput(absl::string_view bytes, bool from_stderr) {
  latest_.Add(
      streams_.empty() ? bytes : streams_[from_stderr ? 1 : 0].Add(bytes),
      from_stderr);
}

void RecordMasker::EndOutput() {
  for (size_t i = 0; i < streams_.size(); ++i) {
    latest_.Add(streams_[i].Finish(), i == 1);
  }
}

std::string RecordMasker::LastLine() const {
  return ToValidUtf8(all_.Mask(latest_.line()));
}

}  // namespace bailiff::jobs
