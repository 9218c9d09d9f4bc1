#include "serve/runners.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/load/ceilings/ceiling.h"
#include "serve/approvals.h"
#include "services/jobs/options.h"

namespace bailiff::serve {
namespace {

constexpr size_t kLongestName = 256;

absl::Status CheckNoAttachedJob(const HostedRunner& hosted) {
  // First, since a start that ends meanwhile has put its job in the list.
  if (hosted.attached_starts > 0) {
    return absl::FailedPreconditionError(
        "an attached job is starting, and would end with the runner's old "
        "settings; wait for it first");
  }
  v1::ListJobsRequest request;
  request.set_live_only(true);
  do {
    ASSIGN_OR_RETURN(const v1::ListJobsResponse page,
                     hosted.runner->jobs().ListJobs(request));
    for (const v1::Job& job : page.jobs()) {
      if (job.detached()) continue;
      return absl::FailedPreconditionError(
          absl::StrCat("the attached job ", job.id(),
                       " would end with the runner's old settings; stop it or "
                       "wait for it first"));
    }
    request.set_cursor(page.next_cursor());
  } while (!request.cursor().empty());
  return absl::OkStatus();
}

absl::StatusOr<Policy> PolicyFor(const RunnerSpec& spec, const Policy& server) {
  RETURN_IF_ERROR(loading::CheckOnlyNarrows(spec.added, server.settings()));
  v1::Policy added = spec.added;
  added.MergeFrom(spec.workspace.carried_over);
  if (added.ByteSizeLong() == 0) return server;
  // A lower maximum lowers the default with it.
  const v1::Limits& limits = spec.added.limits();
  if (limits.has_max_timeout_ms() && !limits.has_timeout_ms()) {
    added.mutable_limits()->set_timeout_ms(std::min(
        limits.max_timeout_ms(), server.settings().limits().timeout_ms()));
  }
  return server.Narrow(added, "the client's policy");
}

}  // namespace

Runners::Runners(Policy policy, const ServiceOptions& options,
                 std::shared_ptr<Client> client)
    : policy_(std::move(policy)),
      options_(options),
      client_(std::move(client)) {}

absl::Status Runners::OpenFirst() {
  for (const std::string& parent : options_.workspace_parents) {
    RETURN_IF_ERROR(FindWorkspace(parent).status());
  }
  ASSIGN_OR_RETURN(const std::string path,
                   PathFromUser(options_.runner.workspace));
  ASSIGN_OR_RETURN(Workspace workspace, FindWorkspace(path));
  if (options_.runner.expected_workspace)
    workspace.id = *options_.runner.expected_workspace;
  return Install({.workspace = std::move(workspace),
                  .owner_key = options_.runner.owner_key});
}

absl::StatusOr<v1::OpenRunnerResponse> Runners::Open(
    const v1::OpenRunnerRequest& request) {
  if (std::max(request.runner_id().size(), request.owner_key().size()) >
      kLongestName) {
    return absl::InvalidArgumentError(
        absl::StrCat("runner_id and owner_key can each have up to ",
                     kLongestName, " bytes"));
  }
  if (runners_.size() >= kMaxRunners) {
    return absl::ResourceExhaustedError(absl::StrCat(
        kMaxRunners, " runners are open already; close one with CloseRunner"));
  }
  RunnerSpec spec{.id = request.runner_id(),
                  .owner_key = options_.runner.owner_key,
                  .added = request.policy()};
  if (!spec.id.empty() && runners_.contains(spec.id)) {
    return absl::AlreadyExistsError(
        absl::StrCat("the runner '", spec.id, "' is open already"));
  }
  while (runners_.contains(spec.id))
    spec.id = absl::StrCat("runner-", ++last_id_);
  if (!request.owner_key().empty()) {
    absl::StrAppend(&spec.owner_key, "/", request.owner_key());
  }
  const HostedRunner& first = *runners_.at("");
  ASSIGN_OR_RETURN(const std::string wanted, PathFromUser(request.workspace()));
  ASSIGN_OR_RETURN(
      spec.workspace,
      ChooseWorkspace(wanted,
                      {.workspace = first.spec.workspace,
                       .policy = policy_,
                       .host = options_.runner.host.value_or(Host::Current()),
                       .runner = *first.runner,
                       .parents = options_.workspace_parents}));
  v1::OpenRunnerResponse response;
  response.set_runner_id(spec.id);
  response.set_workspace(ToValidUtf8(PathForUser(spec.workspace.path)));
  RETURN_IF_ERROR(Install(std::move(spec)));
  return response;
}

absl::StatusOr<std::shared_ptr<HostedRunner>> Runners::Find(
    const std::string& id) const {
  const auto found = runners_.find(id);
  if (found != runners_.end()) return found->second;
  return absl::NotFoundError(
      absl::StrCat("no runner '", id.substr(0, kLongestName), "' is open"));
}

absl::Status Runners::ReplacePolicy(const std::string& id,
                                    const v1::Policy& added) {
  ASSIGN_OR_RETURN(const std::shared_ptr<HostedRunner> old, Find(id));
  RETURN_IF_ERROR(CheckNoAttachedJob(*old));
  RunnerSpec spec = old->spec;
  spec.added = added;
  return Install(std::move(spec));
}

absl::Status Runners::SetAsksClient(bool asks) {
  if (asks == asks_client_) return absl::OkStatus();
  asks_client_ = asks;
  absl::Status status = ReplacePolicy("", runners_.at("")->spec.added);
  if (!status.ok()) asks_client_ = !asks;
  return status;
}

absl::Status Runners::Remove(const std::string& id) {
  RETURN_IF_ERROR(Find(id).status());
  if (id.empty()) {
    return absl::InvalidArgumentError(
        "name the runner to close: the first one lasts as long as the server");
  }
  runners_.erase(id);
  return absl::OkStatus();
}

absl::Status Runners::Install(RunnerSpec spec) {
  ASSIGN_OR_RETURN(Policy policy, PolicyFor(spec, policy_));
  RunnerOptions options = options_.runner;
  options.workspace = PathForUser(spec.workspace.path);
  options.expected_workspace = spec.workspace.id;
  options.owner_key = spec.owner_key;
  Asker ask = asks_client_ ? AskClient(client_, spec.id) : nullptr;
  options.approve = ask ? ask("") : nullptr;
  options.credential = AskClientForSecrets(client_, spec.id);
  ASSIGN_OR_RETURN(std::unique_ptr<Runner> runner,
                   Runner::Create(policy, std::move(options)));
  std::shared_ptr<HostedRunner>& slot = runners_[spec.id];
  slot.reset(new HostedRunner{std::move(spec), std::move(policy),
                              std::move(runner), std::move(ask)});
  return absl::OkStatus();
}

}  // namespace bailiff::serve
