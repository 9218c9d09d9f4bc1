#include <utility>

#include "bailiff/bailiff.hpp"
#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "base/threads/call_registry.h"
#include "runner/contract/contract.h"
#include "runner/engine/engine.h"
#include "runner/workspace/prepare.h"
#include "services/files/options.h"
#include "services/jobs/kept_outputs.h"
#include "services/jobs/options.h"
#include "services/residents/guarded_residents.h"
#include "services/runner/execution.h"
#include "services/runner/guarded_held.h"
#include "services/runner/guarded_history.h"
#include "services/runner/guarded_stages.h"
#include "services/runner/probe.h"

namespace bailiff {
namespace {

absl::Status CheckWorkspace(const FileAccess& files,
                            const std::optional<FileId>& expected) {
  const FileId found = files.workspace_id();
  if (!expected || *expected == found) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "the workspace ", files.workspace(), " is device ", found.device,
      " inode ", found.inode, ", and the host expects device ",
      expected->device, " inode ", expected->inode));
}

}  // namespace

struct Runner::State {
  State(std::unique_ptr<Engine> made, RunnerOptions options)
      : engine(std::move(made)),
        attachments(*engine),
        kept_outputs(engine->scope()),
        stages(*engine, calls, options.owner_key),
        held(*engine, calls),
        residents(*engine, calls, options, attachments),
        history(*engine, calls, options.approve),
        files({.engine = engine.get(),
               .owner_key = options.owner_key,
               .approve = options.approve}),
        jobs({.engine = engine.get(),
              .owner_key = std::move(options.owner_key),
              .supervisor_program = std::move(options.supervisor_program),
              .job_store = std::move(options.job_store),
              .approve = std::move(options.approve),
              .settle_lost = std::move(options.settle_lost),
              .diagnostics = std::move(options.diagnostics),
              .callback_timeout = options.callback_timeout,
              .kept_outputs = &kept_outputs,
              .attachments = &attachments}) {}

  absl::StatusOr<v1::RunResult> Run(const v1::RunRequest& request,
                                    RunOptions options,
                                    const std::stop_token& stop) {
    std::unique_ptr<OutputJudge> output_judge;
    if (request.has_output_contract()) {
      ASSIGN_OR_RETURN(output_judge,
                       OutputJudge::Create(request.output_contract()));
    }
    Execution execution = ExecutionFor(request, std::move(options));
    execution.sibling_ports = jobs.SiblingPorts();
    execution.stop = stop;
    execution.output_judge = output_judge.get();
    if (!request.keep_output()) return Execute(request, std::move(execution));
    const auto output = kept_outputs.Begin();
    execution.sink = [output](v1::Stream stream, absl::string_view bytes) {
      output->Add(stream, bytes);
      return absl::OkStatus();
    };
    ASSIGN_OR_RETURN(v1::RunResult result,
                     Execute(request, std::move(execution)));
    kept_outputs.Keep(output, result);
    return result;
  }

  absl::StatusOr<v1::RunResult> Execute(const v1::RunRequest& request,
                                        Execution execution) {
    const std::stop_token stop = execution.stop;
    if (!request.resident().empty()) {
      return residents.Run(request, std::move(execution));
    }
    execution.asked_at = SteadyNow();
    ASSIGN_OR_RETURN(const PlannedRun run, engine->Plan(request, {}));
    if (std::optional<v1::RunResult> refused =
            engine->Admit(run, "Run", stop, execution.approve)) {
      engine->RedactorFor(request).MaskFields(*refused);
      return *std::move(refused);
    }
    if (request.staged()) {
      RETURN_IF_ERROR(WorkspaceStages::CheckPlatform());
      ASSIGN_OR_RETURN(std::shared_ptr<WorkspaceStages> own_stages,
                       stages.StagesFor(request, stop));
      execution.begin_stage = [own_stages](const auto& grants) {
        return own_stages->Begin(grants);
      };
    }
    return engine->Execute(run, std::move(execution));
  }

  absl::Status Permit(const char* method, const std::string& path = "") {
    const CallRegistry::Call call(calls, {});
    v1::Operation operation;
    operation.set_method(method);
    if (!path.empty()) operation.add_paths(path);
    return engine->Permit(operation, call.stop());
  }

  const std::unique_ptr<Engine> engine;
  CallRegistry calls;
  residents::Attachments attachments;
  jobs::KeptOutputs kept_outputs;
  GuardedStages stages;
  GuardedHeld held;
  residents::GuardedResidents residents;
  GuardedHistory history;
  Files files;
  Jobs jobs;
};

absl::StatusOr<std::unique_ptr<Runner>> Runner::Create(const Policy& policy,
                                                       RunnerOptions options) {
  if (options.workspace.empty()) {
    return absl::InvalidArgumentError("a runner needs a workspace");
  }
  ASSIGN_OR_RETURN(options.workspace, PathFromUser(options.workspace));
  ASSIGN_OR_RETURN(options.supervisor_program,
                   PathFromUser(options.supervisor_program));
  const Host host = options.host ? *std::move(options.host) : Host::Current();
  const auto early = Engine::StartEarly(policy, host);
  RETURN_IF_ERROR(PrepareWorkspace(policy, host, options.workspace));
  ASSIGN_OR_RETURN(
      std::shared_ptr<const Scope> scope,
      Scope::Create(policy, host, options.workspace, options.owner_key));
  RETURN_IF_ERROR(CheckWorkspace(scope->files, options.expected_workspace));
  ASSIGN_OR_RETURN(
      std::unique_ptr<Engine> engine,
      Engine::Create(std::move(scope),
                     {.approve = options.approve,
                      .guard = std::move(options.guard),
                      .prepared_sandboxes = options.prepared_sandboxes,
                      .early = early,
                      .credential = std::move(options.credential)}));
  return std::unique_ptr<Runner>(new Runner(
      std::make_unique<State>(std::move(engine), std::move(options))));
}

Runner::Runner(std::unique_ptr<State> state) : state_(std::move(state)) {}

Runner::~Runner() { state_->calls.Close(); }

absl::StatusOr<v1::Plan> Runner::Check(const v1::RunRequest& request) {
  RETURN_IF_ERROR(state_->Permit("Check"));
  if (request.has_output_contract()) {
    RETURN_IF_ERROR(OutputJudge::Create(request.output_contract()).status());
  }
  return state_->engine->Check(request);
}

absl::StatusOr<v1::RunResult> Runner::Run(const v1::RunRequest& request,
                                          RunOptions options) {
  const CallRegistry::Call call(state_->calls, options.stop);
  return state_->Run(request, std::move(options), call.stop());
}

void Runner::RunAsync(v1::RunRequest request, RunOptions options, Done done) {
  // Registered here, so that a `CancelAll` that follows cannot miss it.
  auto call = std::make_unique<CallRegistry::Call>(state_->calls, options.stop);
  absl::StatusOr<std::thread> thread =
      StartThread([state = state_.get(), call = std::move(call),
                   request = std::move(request), options = std::move(options),
                   done]() mutable {
        done(state->Run(request, std::move(options), call->stop()));
        done = nullptr;
      });
  if (thread.ok()) {
    thread->detach();
  } else {
    done(thread.status());
  }
}

absl::StatusOr<v1::ProbeResult> Runner::Probe(const v1::ProbeRequest& request,
                                              std::stop_token stop) {
  const CallRegistry::Call call(state_->calls, stop);
  return RunProbe(*state_->engine, request, call.stop());
}

void Runner::CancelAll() {
  state_->calls.CancelAll();
  state_->files.CancelAll();
}

absl::StatusOr<v1::PathAccess> Runner::CheckPath(
    const v1::CheckPathRequest& request) {
  if (request.path().empty() ||
      request.path().find('\0') != std::string::npos) {
    return absl::InvalidArgumentError("the path is empty or has a NUL byte");
  }
  ASSIGN_OR_RETURN(const std::string path, PathFromUser(request.path()));
  RETURN_IF_ERROR(state_->Permit("CheckPath", request.path()));
  Engine& engine = *state_->engine;
  ASSIGN_OR_RETURN(
      v1::PathAccess access,
      engine.Explain(JoinPath(engine.scope().files.workspace(), path)));
  access.set_path(PathForUser(access.path()));
  return access;
}

v1::SystemReport Runner::SystemInfo() { return state_->engine->SystemInfo(); }

Jobs& Runner::jobs() { return state_->jobs; }

Files& Runner::files() { return state_->files; }

Stages& Runner::stages() { return state_->stages; }

Residents& Runner::residents() { return state_->residents; }

Held& Runner::held() { return state_->held; }

History& Runner::history() { return state_->history; }

}  // namespace bailiff
