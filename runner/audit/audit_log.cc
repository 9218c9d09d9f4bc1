#include "runner/audit/audit_log.h"

#include <random>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "policy/environment/variable_names.h"
#include "policy/scope/out_of_reach.h"
#include "runner/audit/log_file.h"
#include "runner/audit/writer.h"

namespace bailiff {
namespace {

using Record = v1::AuditRecord;

// Masking takes time for each value, and a command chooses its own variables.
constexpr size_t kMostSecretsOfAnExec = 64;

std::string NewAuditId() {
  std::random_device random;
  return absl::StrFormat("%08x%08x", random(), random());
}

constexpr size_t kShortest = 12;

// A host may put its own secrets in a command's words. A short value, as in
// DESKTOP_SESSION=ubuntu, or a path would be masked wherever it stood.
Variables LikelySecretsOf(const Scope& scope) {
  Variables variables = scope.host.environment;
  std::erase_if(variables, [](const auto& variable) {
    return variable.second.size() < kShortest || IsAbsolute(variable.second);
  });
  for (auto& [name, value] : scope.environment.Build({}, false)) {
    variables[name] = std::move(value);
  }
  return variables;
}

std::pair<std::string, std::string> SplitVariable(const std::string& entry) {
  return absl::StrSplit(entry, absl::MaxSplits('=', 1));
}

Record WithVerdict(v1::Verdict verdict, const v1::Refusal& refusal) {
  Record record;
  record.set_verdict(verdict);
  record.set_reason(refusal.reason());
  record.set_message(refusal.message());
  return record;
}

// The refusal goes where every event has it.
Record About(v1::Verdict verdict, const v1::Violation& attempt) {
  Record record = WithVerdict(verdict, attempt.refusal());
  *record.mutable_attempt() = attempt;
  record.mutable_attempt()->clear_refusal();
  return record;
}

// Field by field, so that nothing that is added to results gets in unseen.
Record OutcomeOf(const v1::RunResult& result) {
  Record record;
  record.set_reason(result.reason());
  // A refusal's words are in the decision, which knew the request's secrets.
  if (result.plan().verdict() != v1::DENY) record.set_message(result.message());
  v1::RunResult& kept = *record.mutable_result();
  kept.set_outcome(result.outcome());
  if (result.has_exit_code()) kept.set_exit_code(result.exit_code());
  if (result.has_signal()) kept.set_signal(result.signal());
  if (result.has_usage()) *kept.mutable_usage() = result.usage();
  if (result.has_guarantees()) {
    kept.mutable_guarantees()->set_level(result.guarantees().level());
    *kept.mutable_guarantees()->mutable_missing() =
        result.guarantees().missing();
  }
  *kept.mutable_quarantined() = result.quarantined();
  *kept.mutable_skipped_install_scripts() = result.skipped_install_scripts();
  return record;
}

}  // namespace

ApprovalCallback AuditTrail::Recording(ApprovalCallback approve) const {
  if (!approve) return nullptr;
  return [approve = std::move(approve), writer = writer_](
             const v1::ApprovalRequest& question, const std::stop_token& stop) {
    // A yes that comes too late has no effect.
    const bool yes = approve(question, stop) && !stop.stop_requested();
    const v1::Verdict verdict = yes ? v1::ALLOW : v1::DENY;
    Record record = question.has_attempt()
                        ? About(verdict, question.attempt())
                        : WithVerdict(verdict, question.plan().refusal());
    return writer->Write(Record::APPROVAL, std::move(record)).ok() && yes;
  };
}

absl::Status AuditTrail::Exec(const ExecAttempt& attempt,
                              const v1::Refusal& refusal) const {
  const bool allowed = refusal.reason() == v1::REASON_UNSPECIFIED;
  Record record = WithVerdict(allowed ? v1::ALLOW : v1::DENY, refusal);
  v1::Violation& described = *record.mutable_attempt();
  described.set_kind(v1::Violation::PROGRAM);
  if (!attempt.files.empty()) {
    described.set_subject(ToValidUtf8(PathForUser(attempt.files[0].path)));
  }
  if (!attempt.first) {
    described.set_parent(ToValidUtf8(PathForUser(attempt.caller)));
  }
  for (const std::string& word : attempt.argv) {
    described.add_argv(ToValidUtf8(word));
  }
  Variables secrets;
  for (const std::string& entry : attempt.environment) {
    auto variable = SplitVariable(entry);
    if (secrets.size() < kMostSecretsOfAnExec &&
        LooksSecret(variable.first, variable.second)) {
      secrets.insert(std::move(variable));
    }
  }
  return writer_->For(writer_->id, secrets)
      .Write(Record::EXEC, std::move(record));
}

absl::Status AuditTrail::Request(
    const v1::Violation& request,
    const std::vector<std::string>& credentials) const {
  Record record = About(v1::ALLOW, request);
  record.mutable_attempt()->clear_count();
  record.mutable_credentials()->Add(credentials.begin(), credentials.end());
  return writer_->Write(Record::REQUEST, std::move(record));
}

absl::Status AuditTrail::Signature(v1::Verdict verdict,
                                   const std::string& message) const {
  Record record;
  record.set_verdict(verdict);
  record.set_message(ToValidUtf8(message));
  return writer_->Write(Record::SIGNATURE, std::move(record));
}

void AuditTrail::Ended(v1::RunResult& result) const {
  absl::Status written;
  for (const v1::Violation& violation : result.violations()) {
    if (!written.ok()) break;
    written = writer_->Write(Record::VIOLATION, About(v1::DENY, violation));
  }
  if (written.ok())
    written = writer_->Write(Record::OUTCOME, OutcomeOf(result));
  if (written.ok()) return;
  result.set_outcome(v1::RunResult::ABORTED);
  result.set_reason(v1::AUDIT_LOG_FAILED);
  result.set_message(ToValidUtf8(written.message()));
}

void AuditTrail::Continued(const v1::RunResult& news) const {
  // What was refused stays refused, and their next exec needs the log too.
  for (const v1::Violation& violation : news.violations()) {
    writer_->Write(Record::VIOLATION, About(v1::DENY, violation)).IgnoreError();
  }
}

absl::Status AuditTrail::Ended(const absl::Status& outcome) const {
  Record record;
  if (!outcome.ok()) record.set_error(absl::StatusCodeToString(outcome.code()));
  record.set_message(ToValidUtf8(outcome.message()));
  return writer_->Write(Record::OUTCOME, std::move(record));
}

absl::StatusOr<std::optional<AuditLog>> AuditLog::Open(const Scope& scope) {
  const v1::Policy& settings = scope.policy.settings();
  if (settings.audit().log().empty()) return std::nullopt;
  audit::Writer writer{
      .policy_digest = PolicyDigest(scope.policy),
      .workspace = ToValidUtf8(PathForUser(scope.files.workspace())),
      .redaction = Redactor::Strictest(settings.redact())};
  ASSIGN_OR_RETURN(writer.path, LocateLog(scope));
  writer.redactors.emplace_back(writer.redaction, LikelySecretsOf(scope));
  return AuditLog(std::make_shared<audit::Writer>(std::move(writer)));
}

absl::Status AuditLog::Planned(const v1::RunRequest& request,
                               const PlanOptions& options,
                               v1::Plan& plan) const {
  plan.set_audit_id(NewAuditId());
  Record record = WithVerdict(plan.verdict(), plan.refusal());
  record.set_job(options.job);
  record.set_terminal(options.terminal);
  record.set_exec_guard(options.guarded);
  v1::RunRequest& kept = *record.mutable_request();
  *kept.mutable_argv() = request.argv();
  kept.set_command(request.command());
  kept.set_shell(request.shell());
  kept.set_working_directory(request.working_directory());
  *kept.mutable_set_env() = request.set_env();
  *kept.mutable_unset_env() = request.unset_env();
  if (request.limits().ByteSizeLong() > 0) {
    *kept.mutable_limits() = request.limits();
  }
  kept.set_staged(request.staged());
  const Variables variables(request.set_env().begin(), request.set_env().end());
  return writer_->For(plan.audit_id(), variables)
      .Write(Record::DECISION, std::move(record));
}

AuditTrail AuditLog::TrailOf(const PlannedRun& run) const {
  Variables variables;
  for (const std::string& entry : run.launch->environment()) {
    variables.insert(SplitVariable(entry));
  }
  return AuditTrail(std::make_shared<audit::Writer>(
      writer_->For(run.plan.audit_id(), variables)));
}

absl::StatusOr<AuditTrail> AuditLog::Decided(const v1::Operation& operation,
                                             const absl::Status& answer,
                                             v1::Reason reason,
                                             bool ask) const {
  Record record;
  record.set_verdict(ask ? v1::ASK : v1::ALLOW);
  if (!answer.ok()) {
    record.set_verdict(v1::DENY);
    record.set_reason(reason);
  }
  record.set_message(ToValidUtf8(answer.message()));
  *record.mutable_operation() = operation;
  record.mutable_operation()->clear_plan();
  auto writer = std::make_shared<audit::Writer>(writer_->For(NewAuditId(), {}));
  RETURN_IF_ERROR(writer->Write(Record::DECISION, std::move(record)));
  return AuditTrail(std::move(writer));
}

std::string PolicyDigest(const Policy& policy) {
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream text(&bytes);
    google::protobuf::io::CodedOutputStream stream(&text);
    // Or else a map's order would differ from one process to the next.
    stream.SetSerializationDeterministic(true);
    policy.settings().SerializeToCodedStream(&stream);
  }
  for (const Policy& ceiling : policy.ceilings())
    bytes += PolicyDigest(ceiling);
  return Sha256(bytes);
}

}  // namespace bailiff
