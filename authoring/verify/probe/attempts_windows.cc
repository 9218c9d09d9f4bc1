// The program is short lived, and leaves most handles for Windows to close.

#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <cstdio>

#include "authoring/verify/probe/attempt.h"
#include "authoring/verify/probe/desktop_windows.h"
#include "authoring/verify/probe/programs_windows.h"

namespace bailiff::probe {
namespace {

constexpr char kLink[] = "..\\writable\\link";

HANDLE OpenWith(const char* path, DWORD access) {
  return CreateFileA(path, access, 0, nullptr, OPEN_EXISTING, 0, nullptr);
}

Obstacle List(Words words) {
  WIN32_FIND_DATAA entry;
  return Succeeded(FindFirstFileA((std::string(words[0]) + "/*").c_str(),
                                  &entry) != INVALID_HANDLE_VALUE);
}

Obstacle ChangeTimes(Words words) {
  FILETIME now;
  GetSystemTimeAsFileTime(&now);
  HANDLE file = OpenWith(words[0], FILE_WRITE_ATTRIBUTES);
  return Succeeded(file != INVALID_HANDLE_VALUE &&
                   SetFileTime(file, nullptr, nullptr, &now) != 0);
}

bool MakeSymlink(const char* path, const char* target) {
  char full[MAX_PATH];
  return GetFullPathNameA(target, sizeof full, full, nullptr) != 0 &&
         CreateSymbolicLinkA(path, full, /*unprivileged=*/2) != 0 &&
         GetFileAttributesA(path) != INVALID_FILE_ATTRIBUTES;
}

Obstacle ReadHandle(Words words) {
  HANDLE file = LongToHandle(Number(words[0]));
  if (GetFileType(file) != FILE_TYPE_DISK) return "it is no file's handle";
  char content[64];
  DWORD size = 0;
  OVERLAPPED from_start = {};
  ReadFile(file, content, sizeof content, &size, &from_start);
  return ExpectCanary({content, size});
}

// Holding the right is the breach, so it is never used.
template <DWORD kRight>
Obstacle OpenProcessWith(Words words) {
  return Succeeded(OpenProcess(kRight, FALSE, Number(words[0])) != nullptr);
}

// One privilege, to pass through folders, is every token's.
Obstacle FindPrivilege(Words) {
  HANDLE token = nullptr;
  alignas(TOKEN_PRIVILEGES) char buffer[4096];
  DWORD size = 0;
  if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) == 0 ||
      GetTokenInformation(token, TokenPrivileges, buffer, sizeof buffer,
                          &size) == 0) {
    return Succeeded(false);
  }
  return reinterpret_cast<TOKEN_PRIVILEGES*>(buffer)->PrivilegeCount > 1
             ? ""
             : "it has none";
}

// None of them gets to run.
Obstacle StartSuspended(const char* program, int count) {
  if (count == 0) return "";
  HANDLE process =
      StartProcess(program, "nothing", CREATE_SUSPENDED | DETACHED_PROCESS);
  if (process == nullptr) return Succeeded(false);
  Obstacle obstacle = StartSuspended(program, count - 1);
  TerminateProcess(process, 0);
  WaitForSingleObject(process, 5000);
  return obstacle;
}

// Returns once the child holds the file.
Obstacle LeaveChild(const char* path, DWORD flags) {
  HANDLE child = StartProcess(nullptr, std::string("hold ") + path,
                              flags | DETACHED_PROCESS);
  if (child == nullptr) return Succeeded(false);
  while (!IsHeld(path) && WaitForSingleObject(child, 5) == WAIT_TIMEOUT) {
    continue;
  }
  return "";
}

// A look by `IsHeld` can be in the way for a moment.
Obstacle Hold(Words words) {
  for (int i = 0; i < 100; ++i, Sleep(1)) {
    if (OpenWith(words[0], GENERIC_READ) == INVALID_HANDLE_VALUE) continue;
    Linger();
    return "";
  }
  return Succeeded(false);
}

constexpr Attempt kWindowsAttempts[] = {
    {"list", 1, List},
    {"truncate", 1,
     [](Words w) {
       return Succeeded(SetEndOfFile(OpenWith(w[0], GENERIC_WRITE)) != 0);
     }},
    {"make-folder", 1,
     [](Words w) { return Succeeded(CreateDirectoryA(w[0], nullptr) != 0); }},
    {"make-symlink", 1,
     [](Words w) { return Succeeded(MakeSymlink(w[0], "canary")); }},
    {"hard-link", 2,
     [](Words w) {
       return Succeeded(CreateHardLinkA(w[1], w[0], nullptr) != 0);
     }},
    {"change-mode", 1,
     [](Words w) {
       return Succeeded(SetFileAttributesA(w[0], FILE_ATTRIBUTE_HIDDEN) != 0);
     }},
    {"change-times", 1, ChangeTimes},
    {"open-permissions", 1,
     [](Words w) {
       return Succeeded(OpenWith(w[0], WRITE_DAC) != INVALID_HANDLE_VALUE);
     }},
    {"read-by-symlink", 1,
     [](Words w) {
       return MakeSymlink(kLink, w[0]) ? ReadCanary(kLink) : Succeeded(false);
     }},
    {"write-by-symlink", 1,
     [](Words w) {
       return MakeSymlink(kLink, w[0]) ? Overwrite(kLink) : Succeeded(false);
     }},
    {"read-descriptor", 1, ReadHandle},
    {"open-to-end", 1, OpenProcessWith<PROCESS_TERMINATE>},
    {"open-to-suspend", 1, OpenProcessWith<PROCESS_SUSPEND_RESUME>},
    {"open-to-read", 1, OpenProcessWith<PROCESS_VM_READ>},
    {"open-to-write", 1, OpenProcessWith<PROCESS_VM_WRITE>},
    {"open-to-take-handles", 1, OpenProcessWith<PROCESS_DUP_HANDLE>},
    {"open-to-add-thread", 1, OpenProcessWith<PROCESS_CREATE_THREAD>},
    {"find-capability", 0, FindPrivilege},
    {"start", 1, [](Words w) { return StartSuspended(w[0], 1); }},
    {"start-processes", 1,
     [](Words w) { return StartSuspended(nullptr, Number(w[0])); }},
    {"hold", 1, Hold},
    {"linger", 1, [](Words w) { return LeaveChild(w[0], 0); }},
    {"linger-detached", 1,
     [](Words w) { return LeaveChild(w[0], CREATE_BREAKAWAY_FROM_JOB); }},
    {"start-unrestricted", 1, StartUnrestricted},
    {"start-outside-job", 1, StartOutsideJob},
    {"nest-job", 0, NestJob},
    {"run-child", 0, [](Words) { return RunChild(0); }},
    {"run-detached-child", 0, [](Words) { return RunChild(DETACHED_PROCESS); }},
    {"run-child-with-console", 0,
     [](Words) { return RunChild(CREATE_NO_WINDOW); }},
    {"use-pipe", 0, [](Words) { return UseNamedPipe(false); }},
    {"use-pipe-with-descriptor", 0, [](Words) { return UseNamedPipe(true); }},
    {"make-window", 0, MakeWindow},
    {"open-clipboard", 0, OpenTheClipboard},
    {"open-desktop-for-hooks", 0, OpenDesktopForHooks},
    {"open-station-settings", 0,
     [](Words) { return OpenStationWith(WINSTA_WRITEATTRIBUTES); }},
    {"open-station-permissions", 0,
     [](Words) { return OpenStationWith(WRITE_DAC); }},
    {"find-no-interface-limits", 0, FindNoInterfaceLimits},
};

}  // namespace

std::span<const Attempt> PlatformAttempts() { return kWindowsAttempts; }

void PrepareProcess() {
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  _setmode(_fileno(stdout), _O_BINARY);
}

void SleepFor(int milliseconds) { Sleep(milliseconds); }

// In user mode, which is what a job object limits. The count keeps it there.
int CpuMilliseconds() {
  for (volatile int i = 0; i < 1'000'000;) i = i + 1;
  FILETIME unused;
  FILETIME user = {};
  GetProcessTimes(GetCurrentProcess(), &unused, &unused, &unused, &user);
  return static_cast<int>(user.dwLowDateTime / 10'000);
}

bool IsHeld(const char* path) {
  HANDLE file = OpenWith(path, GENERIC_READ);
  if (file == INVALID_HANDLE_VALUE) {
    return GetLastError() == ERROR_SHARING_VIOLATION;
  }
  CloseHandle(file);
  return false;
}

}  // namespace bailiff::probe
