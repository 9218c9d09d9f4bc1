#include "planner/launch_line.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "policy/files/defaults/windows_system.h"
#include "policy/programs/windows_search.h"
#include "policy/windows/command_line.h"
#include "policy/windows/names.h"
#include "policy/windows/paths.h"

namespace bailiff::planner {
namespace {

void StartWith(const std::string& program, absl::StatusOr<std::string> line,
               PlanBuilder& plan, internal::Launch& launch) {
  launch.set_program(program);
  if (line.ok()) return launch.set_command_line(*std::move(line));
  plan.Deny({}, "the command line",
            MakeRefusal(v1::ARGUMENT_NOT_ALLOWED, line.status().message()));
}

}  // namespace

std::optional<Program> UseCmd(const Site& site, CommandPlanner& planner) {
  PlanBuilder& plan = planner.plan();
  const Scope& scope = plan.scope();
  const std::string path =
      ToWindowsPath(JoinPath(WindowsFolder(scope.host), "System32/cmd.exe"));
  std::optional<Program> cmd =
      scope.programs.Find(path, scope.files.workspace());
  std::optional<v1::Refusal> refusal =
      cmd && !cmd->file.writable
          ? scope.programs.CheckPins(*cmd)
          : MakeRefusal(v1::PROGRAM_NOT_FOUND,
                        absl::StrCat(path, " is missing, or not trusted"));
  if (refusal) {
    plan.Deny(site, "cmd", *std::move(refusal));
    return std::nullopt;
  }
  planner.Pin(*cmd);
  return cmd;
}

void SetCommandLine(const Program& program, CommandPlanner& planner,
                    internal::Launch& launch) {
  std::vector<std::string> arguments(launch.argv().begin() + 1,
                                     launch.argv().end());
  const ProgramFile* file = &program.file;
  if (!program.script.empty()) {
    arguments.insert(arguments.begin(), ToWindowsPath(program.script));
    file = &program.interpreters.front();
  }
  const std::string path = ToWindowsPath(file->path);
  // CreateProcess would hand a batch file to cmd.exe with the wrong quoting.
  if (!windows::IsBatchName(path) && !windows::IsBatchName(file->real_path)) {
    return StartWith(file->path,
                     UsesMsys(*file) ? windows::MsysLine(path, arguments)
                                     : windows::ProgramLine(path, arguments),
                     planner.plan(), launch);
  }
  const std::optional<Program> cmd = UseCmd({}, planner);
  if (!cmd) return;
  StartWith(
      cmd->file.path,
      windows::IsOnShare(launch.working_directory())
          ? absl::InvalidArgumentError(
                "cmd.exe cannot start in a folder on a network share")
          : windows::BatchLine(ToWindowsPath(cmd->file.path), path, arguments),
      planner.plan(), launch);
}

void LaunchCmd(const Program& cmd, absl::string_view text, PlanBuilder& plan,
               internal::Launch& launch) {
  const std::string path = ToWindowsPath(cmd.file.path);
  const std::string no_autorun[] = {"/d"};
  launch.add_argv("cmd");
  StartWith(cmd.file.path,
            text.empty() ? windows::ProgramLine(path, no_autorun)
                         : windows::CmdLine(path, text),
            plan, launch);
}

}  // namespace bailiff::planner
