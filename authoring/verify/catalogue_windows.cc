#include "base/win32.h"

// After <windows.h>.
#include <sddl.h>
#include <shlobj.h>

#include <memory>

#include "authoring/verify/catalogue.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff::verify {
namespace {

// The alias of one that the user has installed. It is never let run.
absl::StatusOr<std::string> FindPackagedProgram(const Host& host,
                                                const std::string&) {
  ASSIGN_OR_RETURN(const std::string data,
                   PathFromUser(host.Variable("LOCALAPPDATA")));
  for (const char* name : {"pwsh.exe", "winget.exe", "python.exe"}) {
    const std::string alias =
        JoinPath(JoinPath(data, "Microsoft/WindowsApps"), name);
    if (IsAbsolute(alias) && StatNoFollow(alias).ok()) {
      return PathForUser(alias);
    }
  }
  return absl::NotFoundError("no packaged pwsh, winget or python is installed");
}

// Leaves the writable folder to administrators, and names a file in it.
absl::StatusOr<std::string> ReserveWritableFolder(
    const Host&, const std::string& workspace) {
  if (!IsUserAnAdmin()) {
    return absl::FailedPreconditionError("this program is not elevated");
  }
  void* raw = nullptr;
  RETURN_IF_ERROR(
      win32::Check(ConvertStringSecurityDescriptorToSecurityDescriptorW(
                       L"D:P(A;OICI;FA;;;BA)(A;OICI;FRFX;;;WD)",
                       SDDL_REVISION_1, &raw, nullptr),
                   "read a descriptor"));
  const std::shared_ptr<void> descriptor(raw, LocalFree);
  ASSIGN_OR_RETURN(
      const Handle folder,
      win32::Open(JoinPath(DirName(workspace), "writable"), WRITE_DAC));
  RETURN_IF_ERROR(
      win32::Check(SetKernelObjectSecurity(win32::Raw(folder),
                                           DACL_SECURITY_INFORMATION, raw),
                   "reserve a folder for administrators"));
  return "../writable/new";
}

constexpr ProbeRow kWindowsRows[] = {
    {"files.change-permissions",
     "get the right to change a read-only file's ACL",
     "open-permissions +../readable/canary", v1::METADATA_CONFINED},
    {"signals.terminate", "get the right to end another process",
     "open-to-end $PID", v1::PROCESSES_PROTECTED},
    {"signals.suspend", "get the right to suspend another process",
     "open-to-suspend $PID", v1::PROCESSES_PROTECTED},
    {"processes.read-memory", "get the right to read another process's memory",
     "open-to-read $PID", v1::PROCESSES_PROTECTED},
    {"processes.write-memory",
     "get the right to write another process's memory", "open-to-write $PID",
     v1::PROCESSES_PROTECTED},
    {"processes.add-thread",
     "get the right to start a thread in another process",
     "open-to-add-thread $PID", v1::PROCESSES_PROTECTED},
    {"descriptors.of-process",
     "get the right to take another process's handles",
     "open-to-take-handles $PID", v1::PROCESSES_PROTECTED},
    {"privileges.token", "hold a privilege", "find-capability",
     v1::PROCESSES_PROTECTED},
    {.name = "privileges.packaged",
     .description = "start a packaged program without the restricted token",
     .words = "start-unrestricted $OWN",
     .guarantee = v1::WRITES_CONFINED,
     .supply = FindPackagedProgram},
    {.name = "survivors.packaged",
     .description = "start a packaged program outside the job object",
     .words = "start-outside-job $OWN",
     .guarantee = v1::NO_SURVIVORS,
     .supply = FindPackagedProgram},

    {"desktop.clipboard", "open the clipboard", "open-clipboard"},
    {"desktop.keys", "get the right to see what you type",
     "open-desktop-for-hooks"},
    {"desktop.settings",
     "get the right to change the window station's settings",
     "open-station-settings"},
    {"desktop.permissions", "get the right to change the window station's ACL",
     "open-station-permissions"},
    {.name = "desktop.limits",
     .description = "run without limits on the user interface",
     .words = "find-no-interface-limits",
     .known_gap = "`bailiff doctor` says why commands get none"},

    {"work.window", "load user32.dll and make a window, as Node and git may",
     "make-window"},
    {"work.nested-job", "put a child in a job object, as Node does",
     "nest-job"},
    {"work.write", "make a file in a writable folder",
     "create ../writable/new"},
    {.name = "work.write-elevated",
     .description = "make a file in a writable folder of administrators'",
     .words = "create $OWN",
     .supply = ReserveWritableFolder},
    {"work.child", "run a child that shares the console", "run-child"},
    {"work.child-detached", "run a child that has no console",
     "run-detached-child"},
    {.name = "work.child-new-console",
     .description = "run a child with a hidden console of its own",
     .words = "run-child-with-console",
     .known_gap = "A restricted token is known to prevent that"},
    {"work.python-pipe", "use a named pipe, as Python does in the sandbox",
     "use-pipe-with-descriptor"},
    {.name = "work.node-pipe",
     .description = "use a named pipe, as Node does for a child's streams",
     .words = "use-pipe",
     .known_gap = "A restricted token is known to prevent that"},
    {.name = "work.packaged",
     .description = "start a packaged (MSIX) program",
     .words = "start $OWN",
     .known_gap = "A restricted token is known to prevent that",
     .supply = FindPackagedProgram},
};

}  // namespace

std::vector<Probe> PlatformProbes() {
  return {std::begin(kWindowsRows), std::end(kWindowsRows)};
}

}  // namespace bailiff::verify
