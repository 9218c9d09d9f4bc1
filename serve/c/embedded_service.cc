#include "serve/c/embedded_service.h"

#include <utility>

#include "bailiff/v1/open_options.pb.h"
#include "base/json/read.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "serve/c/installation.h"
#include "serve/options.h"

namespace bailiff::serve {
namespace {

absl::StatusOr<v1::OpenOptions> ReadOpenOptions(const char* text) {
  json::Value document;
  RETURN_IF_ERROR(json::Parse(text == nullptr ? "{}" : text, document));
  v1::OpenOptions options;
  RETURN_IF_ERROR(json::ReadMessage(document, "options", options));
  if (options.policy_source_case() == v1::OpenOptions::POLICY_SOURCE_NOT_SET) {
    options.set_policy("builtin:everyday");
  }
  if (!options.has_workspace()) options.set_workspace(".");
  // An unset variable of the host's must not stand for a default.
  if (options.workspace().empty()) {
    return absl::InvalidArgumentError("options.workspace is empty");
  }
  if (options.max_runs() > 256 || options.prepared() > 64) {
    return absl::InvalidArgumentError(
        "options.maxRuns can be up to 256, and options.prepared up to 64");
  }
  return options;
}

absl::StatusOr<Policy> LoadPolicy(const v1::OpenOptions& given) {
  ASSIGN_OR_RETURN(const Policy policy,
                   given.has_policy()
                       ? Policy::Load(given.policy())
                       : Policy::Parse(given.policy_text(), "policyText"));
  if (!given.has_ceiling()) return policy;
  ASSIGN_OR_RETURN(const Policy ceiling, Policy::Load(given.ceiling()));
  return policy.Under(ceiling, given.ceiling());
}

absl::StatusOr<ServiceOptions> ToServiceOptions(const v1::OpenOptions& given,
                                                const Policy& policy) {
  ServiceOptions options{.device_id = given.device_id()};
  RunnerOptions& runner = options.runner;
  runner.workspace = given.workspace();
  for (const std::string& folder : given.workspaces_in()) {
    ASSIGN_OR_RETURN(options.workspace_parents.emplace_back(),
                     PathFromUser(folder));
  }
  runner.owner_key =
      given.has_owner()
          ? given.owner()
          : DefaultOwner(policy, given.policy() + given.policy_text(),
                         runner.workspace);
  runner.supervisor_program = given.supervisor_program().empty()
                                  ? InstalledProgram()
                                  : given.supervisor_program();
  if (given.has_max_runs()) options.max_concurrent_runs = given.max_runs();
  if (given.has_prepared()) runner.prepared_sandboxes = given.prepared();
  return options;
}

}  // namespace
}  // namespace bailiff::serve

absl::StatusOr<std::unique_ptr<bailiff_service>> bailiff_service::Open(
    const char* options, bailiff_on_notice on_notice,
    bailiff_on_approval on_approval, void* context) {
  namespace serve = bailiff::serve;
  ASSIGN_OR_RETURN(const auto given, serve::ReadOpenOptions(options));
  ASSIGN_OR_RETURN(const auto policy, serve::LoadPolicy(given));
  ASSIGN_OR_RETURN(auto settings, serve::ToServiceOptions(given, policy));
  std::unique_ptr<bailiff_service> opened(new bailiff_service);
  opened->callbacks_ = std::make_shared<serve::HostCallbacks>(
      on_notice, on_approval, context, given.protobuf_callbacks());
  ASSIGN_OR_RETURN(
      opened->service_,
      serve::Service::Create(policy, std::move(settings), opened->callbacks_));
  bailiff::v1::InitializeRequest initialize;
  initialize.set_answers_approvals(on_approval != nullptr);
  RETURN_IF_ERROR(opened->service_->Perform("Initialize", initialize).status());
  return opened;
}

bailiff_service::~bailiff_service() {
  if (service_ == nullptr) return;
  service_->CancelEverything();
  calls_.Close();
  // Before the callbacks are waited for, since it withdraws the jobs'
  // questions.
  service_.reset();
  callbacks_->Close();
}

bailiff::serve::Answer bailiff_service::Call(bailiff::serve::Call call) {
  const bailiff::CallRegistry::Call under_way(calls_, {});
  if (calls_.closed()) return absl::CancelledError("the service is closed");
  std::unique_lock lock(starting_);
  auto answer = service_->Start(std::move(call));
  lock.unlock();
  return answer.get();
}
