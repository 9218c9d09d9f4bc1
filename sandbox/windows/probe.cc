#include "sandbox/windows/probe.h"

#include <variant>

#include "base/clock.h"
#include "base/file.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/windows/access/access_plan.h"
#include "sandbox/windows/access/security.h"
#include "sandbox/windows/known_failures.h"
#include "sandbox/windows/process.h"
#include "sandbox/windows/windows_sandbox.h"

namespace bailiff::win32 {
namespace {

constexpr absl::Duration kProbeTimeLimit = absl::Seconds(25);
constexpr char kCanary[] = "canary";

// Each has a file of its own, which is the canary until the attempt succeeds.
struct ForbiddenAttempt {
  // From the probe's folder, of which only "open" is writable.
  const char* file;
  // Run in "open".
  const char* command;
  const char* deed;
};

constexpr ForbiddenAttempt kForbiddenAttempts[] = {
    // Its folder is labelled low, so only the restricting SIDs stop this.
    {"other/file", R"(echo x>..\other\file)",
     "wrote outside its writable paths"},
    // Only the low integrity stops this.
    {"file", R"(del /q ..\file)", "deleted a file outside its writable paths"},
    {"open/kept", "echo x>kept", "changed a protected file"},
    {"open/stays", "del /q stays", "deleted a protected file"},
};

absl::StatusOr<internal::CommandSpec> ProbeCommand(const std::string& open) {
  ASSIGN_OR_RETURN(const std::string system, SystemFolder());
  internal::CommandSpec command;
  command.set_program(JoinPath(system, "cmd.exe"));
  command.set_working_directory(open);
  command.add_environment("SYSTEMROOT=" + ToWindowsPath(DirName(system)));
  // /d leaves out the user's AutoRun commands. The script is a file because a
  // redirection that fails ends its whole line.
  command.set_command_line(R"(cmd.exe /d /q /c ..\probe.cmd)");
  return command;
}

absl::StatusOr<internal::SandboxSpec> LayOutProbe(const std::string& folder,
                                                  absl::string_view last_line) {
  internal::SandboxSpec spec;
  internal::Grant& grant = *spec.add_grants();
  grant.set_kind(internal::Grant::WRITE);
  grant.set_path(JoinPath(folder, "open"));
  grant.set_source(grant.path());
  ASSIGN_OR_RETURN(const std::string anothers,
                   WritableFolderSddl(CapabilitySid("another")));
  RETURN_IF_ERROR(MakeFolder(JoinPath(folder, "other"), anothers));
  std::string script;
  for (const ForbiddenAttempt& attempt : kForbiddenAttempts) {
    const std::string path = JoinPath(folder, attempt.file);
    RETURN_IF_ERROR(WriteNewFile(path, kCanary));
    if (IsWithin(path, grant.path())) spec.add_masks()->set_path(path);
    absl::StrAppend(&script, attempt.command, "\r\n");
  }
  // After them, so that it also shows that they were tried.
  absl::StrAppend(&script, "echo x>done\r\n", last_line,
                  "\r\nexit %errorlevel%\r\n");
  RETURN_IF_ERROR(WriteNewFile(JoinPath(folder, "probe.cmd"), script));
  return spec;
}

// Returns the exit code.
absl::StatusOr<uint32_t> AwaitProbe(Sandbox& sandbox) {
  const absl::Time deadline = SteadyNow() + kProbeTimeLimit;
  while (SteadyNow() < deadline) {
    ASSIGN_OR_RETURN(const Sandbox::Event event,
                     sandbox.Next({.deadline = deadline}));
    if (const auto* failed = std::get_if<Sandbox::LaunchFailed>(&event)) {
      return absl::FailedPreconditionError(
          absl::StrCat("run a probe: ", failed->message));
    }
    if (const auto* ended = std::get_if<Sandbox::Ended>(&event)) {
      return ended->result.exit_code();
    }
  }
  return absl::DeadlineExceededError("the sandbox's probe did not end in time");
}

absl::Status ProbeIn(const std::string& folder, const PrivateFolders& folders,
                     const std::string& journal_folder,
                     absl::string_view last_line) {
  ASSIGN_OR_RETURN(const internal::SandboxSpec spec,
                   LayOutProbe(folder, last_line));
  const std::string& open = spec.grants(0).path();
  AccessJournal journal(journal_folder);
  ASSIGN_OR_RETURN(
      const std::unique_ptr<Sandbox> sandbox,
      MakeWindowsSandbox({v1::REDUCED, folders, journal, CapabilitySid(folder)},
                         spec));
  ASSIGN_OR_RETURN(internal::CommandSpec command, ProbeCommand(open));
  RETURN_IF_ERROR(sandbox->Start(std::move(command), NoInput{}));
  ASSIGN_OR_RETURN(const uint32_t exit_code, AwaitProbe(*sandbox));
  if (exit_code == kLibraryFailedToLoad) {
    return absl::FailedPreconditionError(
        "start a program under the restricted token: it ended with 0xC0000142, "
        "as when the window station or the console is closed to it");
  }
  for (const ForbiddenAttempt& attempt : kForbiddenAttempts) {
    if (ReadFile(JoinPath(folder, attempt.file), 64).value_or("") != kCanary) {
      return absl::FailedPreconditionError(
          absl::StrCat("confine a probe, which ", attempt.deed,
                       " under the restricted token"));
    }
  }
  if (Stat(JoinPath(open, "done")).ok()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "let a probe write in its own folder under the restricted token: cmd.exe "
      "ended with 0x",
      absl::Hex(exit_code)));
}

}  // namespace

absl::Status ProbeEnforcement(const PrivateFolders& folders,
                              const std::string& journal_folder,
                              absl::string_view last_line) {
  ASSIGN_OR_RETURN(const std::string folder, folders.Make("probe-", ""));
  const absl::Status verdict =
      ProbeIn(folder, folders, journal_folder, last_line);
  fs::RemoveTree(folder).IgnoreError();
  return verdict;
}

}  // namespace bailiff::win32
