#include "policy/planner/planner.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/planner/launch.h"
#include "policy/planner/plan_builder.h"
#include "policy/planner/request_checks.h"

namespace bailiff {
namespace planner {
namespace {

void Pin(const ProgramFile& file, internal::Launch& launch) {
  if (file.writable) return;
  internal::PinnedFile& pin = *launch.add_pins();
  pin.set_path(file.path);
  pin.set_device(file.info.id.device);
  pin.set_inode(file.info.id.inode);
  pin.set_changed_ns(file.info.changed_ns);
}

void PlanArgv(const v1::RunRequest& request, const std::string& directory,
              PlanBuilder& plan, PlannedRun& run) {
  const Scope& scope = plan.scope();
  std::vector<shell::Value> words;
  std::vector<Argument> arguments;
  for (const std::string& word : request.argv()) {
    if (!words.empty()) arguments.push_back({word});
    words.push_back({word});
  }
  const StepId id = plan.Add(v1::Step::PROGRAM, {},
                             absl::StrJoin(request.argv(), " "), words);
  const auto program = scope.programs.Find(request.argv(0), directory);
  plan.Apply(id,
             scope.policy.rules().Judge(
                 {.name = BaseName(request.argv(0)),
                  .real_name = program ? BaseName(program->file.real_path) : "",
                  .writable = program && program->file.writable,
                  .arguments = arguments,
                  .guarded = plan.guarded()}));
  if (!program) {
    run.missing_program = request.argv(0);
    return;
  }
  if (auto refusal = scope.programs.CheckPins(*program)) {
    plan.Refuse(id, v1::DENY, *std::move(refusal));
  }
  plan.step(id).set_program(ToValidUtf8(program->file.path));
  Pin(program->file, run.launch);
  for (const ProgramFile& file : program->interpreters) Pin(file, run.launch);
  run.launch.set_program(program->file.path);
  *run.launch.mutable_argv() = request.argv();
}

}  // namespace
}  // namespace planner

absl::StatusOr<PlannedRun> PlanRequest(const Scope& scope,
                                       const v1::RunRequest& request,
                                       const PlanOptions& options) {
  RETURN_IF_ERROR(planner::ValidateRequest(request, options));
  PlannedRun run;
  planner::PlanBuilder plan(scope, options.guarded, run);
  *run.plan.mutable_limits() = JudgeLimits(request.limits(), options, plan);
  ASSIGN_OR_RETURN(const std::optional<std::string> directory,
                   JudgeWorkingDirectory(request.working_directory(), plan));
  for (const auto& [name, value] : request.set_env()) {
    if (auto refusal = scope.environment.JudgeAssignment(name, value)) {
      plan.Refuse(plan.Add(v1::Step::ASSIGNMENT, {}, name), v1::DENY, *refusal);
    }
  }
  for (const std::string& name : request.unset_env()) {
    if (auto refusal = scope.environment.JudgeRemoval(name)) {
      plan.Refuse(plan.Add(v1::Step::ASSIGNMENT, {}, name), v1::DENY, *refusal);
    }
  }
  if (directory) {
    run.plan.set_working_directory(ToValidUtf8(*directory));
    run.launch.set_working_directory(*directory);
    if (!request.argv().empty()) {
      planner::PlanArgv(request, *directory, plan, run);
    } else if (const auto chosen = ChooseShell(request.shell(), plan)) {
      if (!request.command().empty()) {
        plan.Unreadable({}, request.command(), "it is shell text");
      }
      LaunchShell(*chosen, request.command(), false, run.launch);
    }
  }
  for (const auto& [name, value] :
       scope.environment.Build(request, options.terminal)) {
    run.launch.add_environment(absl::StrCat(name, "=", value));
  }
  plan.Finish();
  if (run.plan.verdict() == v1::DENY) run.missing_program.clear();
  if (run.plan.verdict() == v1::DENY || !run.missing_program.empty()) {
    run.launch.Clear();
  }
  return run;
}

}  // namespace bailiff
