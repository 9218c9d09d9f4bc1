#include "runner/audit/writer.h"

#include <span>
#include <utility>

#include "absl/time/clock.h"
#include "base/json/print.h"
#include "base/utf8.h"
#include "policy/environment/variable_names.h"
#include "runner/audit/log_file.h"
#include "runner/redact/named_secrets.h"

namespace bailiff::audit {
namespace {

using WordList = google::protobuf::RepeatedPtrField<std::string>;

// A command chooses what its execs say, and how many there are.
constexpr size_t kMostAttemptBytes = 4096;
constexpr size_t kMostRequestBytes = size_t{1} << 20;
constexpr size_t kLargestWholeRequest = 3 * kMostRequestBytes;
constexpr int kMostVariables = 10'000;

// Each word counts for more than its bytes, so that their number is bound too.
void Shorten(WordList& words, size_t bytes) {
  constexpr size_t kWordCost = 8;
  for (int i = 0; i < words.size(); ++i) {
    if (words[i].size() + kWordCost > bytes) {
      words[i] = ToValidUtf8(words[i].substr(0, bytes)) + "...";
      words.DeleteSubrange(i + 1, words.size() - i - 1);
      return;
    }
    bytes -= words[i].size() + kWordCost;
  }
}

void MaskRequest(v1::RunRequest& request) {
  MaskNamedSecrets(*request.mutable_argv());
  request.set_command(MaskNamedSecrets(request.command()));
  for (auto& [name, value] : *request.mutable_set_env()) {
    if (LooksSecret(name, value)) value = std::string(kRedactionMark);
  }
}

void ShortenRequest(v1::RunRequest& request) {
  Shorten(*request.mutable_argv(), kMostRequestBytes);
  if (request.ByteSizeLong() <= kLargestWholeRequest &&
      request.set_env_size() + request.unset_env_size() <= kMostVariables) {
    return;
  }
  v1::RunRequest kept;
  *kept.mutable_argv() = std::move(*request.mutable_argv());
  kept.set_command(request.command());
  request = std::move(kept);
}

void MaskValues(std::span<const Redactor> redactors, v1::AuditRecord& record) {
  redactors.front().MaskFields(record);
  // A command chooses its own secrets, and must not hide what it started.
  const std::string subject = record.attempt().subject();
  const std::string parent = record.attempt().parent();
  for (const Redactor& own : redactors.subspan(1)) own.MaskFields(record);
  if (!record.has_attempt()) return;
  record.mutable_attempt()->set_subject(subject);
  record.mutable_attempt()->set_parent(parent);
}

// Shortening comes last: the start of a secret would not be recognised.
void MakeFit(std::span<const Redactor> redactors, v1::AuditRecord& record) {
  MaskValues(redactors, record);
  record.set_message(MaskNamedSecrets(record.message()));
  if (record.has_request()) {
    MaskRequest(*record.mutable_request());
    ShortenRequest(*record.mutable_request());
  }
  if (record.has_operation()) {
    Shorten(*record.mutable_operation()->mutable_paths(), kMostRequestBytes);
  }
  if (record.has_attempt()) {
    MaskNamedSecrets(*record.mutable_attempt()->mutable_argv());
    Shorten(*record.mutable_attempt()->mutable_argv(), kMostAttemptBytes);
  }
}

std::string Subject(const v1::AuditRecord& record) {
  return json::Print(record.request()) + json::Print(record.operation()) +
         json::Print(record.attempt());
}

}  // namespace

Writer Writer::For(std::string new_id, const Variables& variables) const {
  Writer copy = *this;
  copy.id = std::move(new_id);
  if (!variables.empty()) copy.redactors.emplace_back(redaction, variables);
  return copy;
}

absl::Status Writer::Write(v1::AuditRecord::Event event,
                           v1::AuditRecord record) const {
  const std::string subject = Subject(record);
  MakeFit(redactors, record);
  record.set_altered(Subject(record) != subject);
  record.set_version(kLogVersion);
  record.set_time(absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", absl::Now(),
                                   absl::UTCTimeZone()));
  record.set_event(event);
  record.set_id(id);
  record.set_policy_digest(policy_digest);
  if (event == v1::AuditRecord::DECISION) record.set_workspace(workspace);
  return AppendLine(path, json::Print(record));
}

}  // namespace bailiff::audit
