#include "authoring/replay/replay.h"

#include <map>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "authoring/replay/log_reader.h"
#include "bailiff/plan.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "planner/scripts/quoting.h"
#include "policy/scope/scope.h"

namespace bailiff {
namespace {

constexpr int kMostChangesListed = 10'000;
constexpr int kMostProblemsListed = 20;
constexpr size_t kMostCommandBytesListed = 4096;
constexpr size_t kMostScopesKept = 64;

std::string CommandOf(const v1::RunRequest& request) {
  if (request.argv().empty()) return request.command();
  return absl::StrJoin(request.argv(), " ",
                       [](std::string* text, const std::string& word) {
                         *text += scripts::QuoteAsNpm(word);
                       });
}

class Replay {
 public:
  Replay(const Policy& policy, const Host& host, const std::string& workspace)
      : policy_(policy), host_(host), workspace_(workspace) {}

  void Take(uint64_t line, const absl::StatusOr<v1::AuditRecord>& record) {
    read_any_ = read_any_ || record.ok();
    const absl::Status status =
        record.ok() ? Judge(line, *record) : record.status();
    if (status.ok()) return;
    report_.set_unjudged(report_.unjudged() + 1);
    if (report_.problems_size() < kMostProblemsListed) {
      report_.add_problems(
          ToValidUtf8(absl::StrCat("line ", line, ": ", status.message())));
    }
  }

  absl::StatusOr<v1::ReplayReport> Finish() {
    if (!read_any_ && report_.unjudged() > 0) {
      return absl::InvalidArgumentError("no line of the log can be read: " +
                                        report_.problems(0));
    }
    // So that JSON shows them when they are 0.
    report_.set_replayed(report_.replayed());
    report_.set_changed(report_.changed());
    report_.set_unjudged(report_.unjudged());
    return report_;
  }

  absl::StatusOr<std::shared_ptr<const Scope>> ScopeAt(
      const std::string& named) {
    if (const auto known = scopes_.find(named); known != scopes_.end()) {
      return known->second;
    }
    if (scopes_.size() == kMostScopesKept) scopes_.clear();
    ASSIGN_OR_RETURN(const std::string path, PathFromUser(named));
    return scopes_[named] = Scope::Create(policy_, host_, path);
  }

 private:
  absl::Status Judge(uint64_t line, const v1::AuditRecord& record) {
    if (record.event() != v1::AuditRecord::DECISION || !record.has_request()) {
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(
        const auto scope,
        ScopeAt(workspace_.empty() ? record.workspace() : workspace_));
    v1::RunRequest request = record.request();
    const std::string folder = request.working_directory();
    if (!folder.empty() && IsWithin(folder, record.workspace())) {
      request.set_working_directory(
          std::string(RelativeTo(folder, record.workspace())));
    }
    ASSIGN_OR_RETURN(const PlannedRun run,
                     PlanRequest(*scope, request,
                                 {.guarded = record.exec_guard(),
                                  .terminal = record.terminal(),
                                  .job = record.job()}));
    report_.set_replayed(report_.replayed() + 1);
    if (run.plan.verdict() != record.verdict()) Note(line, record, run.plan);
    return absl::OkStatus();
  }

  void Note(uint64_t line, const v1::AuditRecord& record,
            const v1::Plan& plan) {
    report_.set_changed(report_.changed() + 1);
    const std::string command = CommandOf(record.request());
    v1::ReplayChange change;
    change.set_command(ToValidUtf8(command.substr(0, kMostCommandBytesListed)));
    change.set_workspace(record.workspace());
    change.set_before(record.verdict());
    change.set_after(plan.verdict());
    change.set_message(plan.verdict() > record.verdict()
                           ? plan.refusal().message()
                           : record.message());
    change.set_altered(record.altered());
    const std::string key = Sha256(change.SerializeAsString() + command);
    if (const auto seen = listed_.find(key); seen != listed_.end()) {
      seen->second->set_count(seen->second->count() + 1);
    } else if (report_.changes_size() < kMostChangesListed) {
      change.set_line(line);
      change.set_count(1);
      listed_[key] = &(*report_.add_changes() = std::move(change));
    }
  }

  const Policy& policy_;
  const Host& host_;
  const std::string& workspace_;
  std::map<std::string, absl::StatusOr<std::shared_ptr<const Scope>>> scopes_;
  std::map<std::string, v1::ReplayChange*> listed_;
  v1::ReplayReport report_;
  bool read_any_ = false;
};

}  // namespace

absl::StatusOr<v1::ReplayReport> ReplayLog(Handle::Native log,
                                           const Policy& policy,
                                           const Host& host,
                                           const std::string& workspace) {
  Replay replay(policy, host, workspace);
  if (!workspace.empty()) RETURN_IF_ERROR(replay.ScopeAt(workspace).status());
  RETURN_IF_ERROR(audit::ReadLog(log, [&](uint64_t line, const auto& record) {
    replay.Take(line, record);
  }));
  return replay.Finish();
}

}  // namespace bailiff
