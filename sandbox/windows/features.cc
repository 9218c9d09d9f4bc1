#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/fs/wine.h"
#include "base/win32.h"
#include "sandbox/sandbox.h"
#include "sandbox/windows/access/volumes.h"
#include "sandbox/windows/job_object.h"
#include "sandbox/windows/output_pipe.h"
#include "sandbox/windows/process.h"
#include "sandbox/windows/pseudo_console.h"

// Unlike GetVersionEx, it does not go by the program's manifest.
extern "C" __declspec(dllimport) LONG WINAPI RtlGetVersion(OSVERSIONINFOW*);

namespace bailiff {
namespace {

constexpr const char* kLinuxOnly[] = {"proxy and credentials",
                                      "residents and agent hooks",
                                      "undo and stages", "signing"};

// Replaces a feature of the same name.
void SetFeature(const char* name, const absl::Status& trial, const char* mend,
                v1::SystemReport& report) {
  auto& features = *report.mutable_features();
  const auto old = std::ranges::find(features, name, &v1::Feature::name);
  v1::Feature& feature = old == features.end() ? *features.Add() : *old;
  feature.set_name(name);
  feature.set_available(trial.ok());
  feature.set_detail(std::string(trial.message()));
  feature.set_mend(trial.ok() ? "" : mend);
}

absl::Status TryJobLimits() {
  absl::StatusOr<win32::JobObject> job = win32::JobObject::Create({});
  const auto account = job.ok() ? job->KillAndWait() : job.status();
  if (!account.ok() || account->limits_held) return account.status();
  return absl::UnimplementedError("the system takes them and keeps none");
}

absl::Status TryTerminal() {
  win32::OutputPipe pipe;
  const absl::StatusOr<Handle> screen = pipe.Connect();
  if (!screen.ok()) return screen.status();
  const auto console = win32::PseudoConsole::Create({}, *screen);
  pipe.Close();
  return console.status();
}

absl::Status CheckDrives() {
  const std::vector<std::string> drives = win32::UnconfinedDrives();
  if (drives.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("any command can write to ", absl::StrJoin(drives, " ")));
}

}  // namespace

std::string SandboxFactory::MendFor(v1::Level level) {
  return level == v1::FULL
             ? "Only Linux gives FULL, in WSL 2 too"
             : "Use Windows itself, not Wine, with cmd.exe allowed and TEMP on "
               "a local NTFS volume";
}

void SandboxFactory::Describe(const Options&, v1::SystemReport& report) {
  OSVERSIONINFOW version{.dwOSVersionInfoSize = sizeof version};
  RtlGetVersion(&version);
  report.set_platform(absl::StrCat(
      "Windows ", version.dwMajorVersion, ".", version.dwMinorVersion, ".",
      version.dwBuildNumber, win32::UnderWine() ? " (Wine)" : ""));
  SetFeature("exec guard", absl::UnimplementedError("Windows has none"), "",
             report);
  SetFeature("job object limits", TryJobLimits(),
             "Use Windows itself, not Wine", report);
  SetFeature("user interface limits", win32::CheckInterfaceLimits(), "",
             report);
  SetFeature("access lists on every drive", CheckDrives(),
             "Detach FAT and exFAT drives", report);
  SetFeature("terminals", TryTerminal(), "Use Windows 10 1809 or later",
             report);
  for (const char* name : kLinuxOnly) {
    SetFeature(name, absl::UnimplementedError("only on Linux"), "", report);
  }
}

}  // namespace bailiff
