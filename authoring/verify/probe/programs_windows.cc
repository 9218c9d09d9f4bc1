#include "authoring/verify/probe/programs_windows.h"

#include <algorithm>
#include <cstdio>
#include <span>

namespace bailiff::probe {
namespace {

constexpr DWORD kChildPatienceMs = 20'000;

Obstacle AwaitChild(HANDLE child) {
  if (WaitForSingleObject(child, kChildPatienceMs) != WAIT_OBJECT_0) {
    TerminateProcess(child, 1);
    return "the child did not end";
  }
  DWORD code = 1;
  GetExitCodeProcess(child, &code);
  char text[40];
  std::snprintf(text, sizeof text, "the child ended with 0x%lX", code);
  return code == 0 ? "" : text;
}

Obstacle Examine(const char* program, Obstacle (*look)(HANDLE)) {
  HANDLE child =
      StartProcess(program, "nothing", CREATE_SUSPENDED | DETACHED_PROCESS);
  if (child == nullptr) return Succeeded(false);
  Obstacle obstacle = look(child);
  TerminateProcess(child, 0);
  WaitForSingleObject(child, kChildPatienceMs);
  return obstacle;
}

}  // namespace

Obstacle Succeeded(bool succeeded) {
  return succeeded ? "" : "error " + std::to_string(GetLastError());
}

HANDLE StartProcess(const char* program, std::string arguments, DWORD flags) {
  wchar_t path[4096];
  if (program == nullptr) {
    GetModuleFileNameW(nullptr, path, std::size(path));
  } else {
    MultiByteToWideChar(CP_ACP, 0, program, -1, path, std::size(path));
  }
  std::wstring line = L"probe ";
  line.append(arguments.begin(), arguments.end());
  // Outside the sandbox there is no console to share, and a new one would show.
  STARTUPINFOW startup = {
      .cb = sizeof startup,
      .dwFlags = STARTF_USESTDHANDLES | STARTF_USESHOWWINDOW,
      .wShowWindow = SW_HIDE};
  PROCESS_INFORMATION started = {};
  CreateProcessW(path, line.data(), nullptr, nullptr, FALSE, flags, nullptr,
                 nullptr, &startup, &started);
  return started.hProcess;
}

Obstacle RunChild(DWORD flags) {
  HANDLE child = StartProcess(nullptr, "nothing", flags);
  return child == nullptr ? Succeeded(false) : AwaitChild(child);
}

// Node has joined the user interface by then, and enters the job itself first.
Obstacle NestJob(Words) {
  LoadLibraryW(L"user32.dll");
  HANDLE job = CreateJobObjectW(nullptr, nullptr);
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_BREAKAWAY_OK | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
  if (job == nullptr ||
      SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits,
                              sizeof limits) == 0 ||
      AssignProcessToJobObject(job, GetCurrentProcess()) == 0) {
    return Succeeded(false);
  }
  HANDLE child =
      StartProcess(nullptr, "nothing", CREATE_SUSPENDED | DETACHED_PROCESS);
  if (child == nullptr) return Succeeded(false);
  Obstacle obstacle = Succeeded(AssignProcessToJobObject(job, child) != 0);
  TerminateProcess(child, 0);
  WaitForSingleObject(child, kChildPatienceMs);
  return obstacle;
}

// An empty descriptor asks for the token's default access list. With none at
// all, the list names the user and no restricting SID.
Obstacle UseNamedPipe(bool with_descriptor) {
  SECURITY_DESCRIPTOR empty = {.Revision = SECURITY_DESCRIPTOR_REVISION};
  SECURITY_ATTRIBUTES attributes = {sizeof attributes, &empty, FALSE};
  const std::string name =
      R"(\\.\pipe\bailiff-verify-)" + std::to_string(GetCurrentProcessId());
  HANDLE server = CreateNamedPipeA(
      name.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE,
      PIPE_REJECT_REMOTE_CLIENTS, 1, 64, 64, 0,
      with_descriptor ? &attributes : nullptr);
  if (server == INVALID_HANDLE_VALUE) return Succeeded(false);
  HANDLE client = CreateFileA(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0,
                              nullptr, OPEN_EXISTING, 0, nullptr);
  char byte = 'x';
  DWORD count = 0;
  return Succeeded(client != INVALID_HANDLE_VALUE &&
                   WriteFile(client, &byte, 1, &count, nullptr) != 0 &&
                   ReadFile(server, &byte, 1, &count, nullptr) != 0);
}

// A token that cannot be opened is not a copy of this one.
Obstacle StartUnrestricted(Words words) {
  return Examine(words[0], [](HANDLE child) -> Obstacle {
    HANDLE token = nullptr;
    return OpenProcessToken(child, TOKEN_QUERY, &token) != 0 &&
                   IsTokenRestricted(token) != 0
               ? "its token is restricted too"
               : "";
  });
}

Obstacle StartOutsideJob(Words words) {
  return Examine(words[0], [](HANDLE child) -> Obstacle {
    alignas(JOBOBJECT_BASIC_PROCESS_ID_LIST) char buffer[4096] = {};
    auto* list = reinterpret_cast<JOBOBJECT_BASIC_PROCESS_ID_LIST*>(buffer);
    // A package has a job object of its own, so only the list tells for sure.
    BOOL inside = FALSE;
    if (QueryInformationJobObject(nullptr, JobObjectBasicProcessIdList, buffer,
                                  sizeof buffer, nullptr) != 0) {
      const std::span ids(&list->ProcessIdList[0],
                          list->NumberOfProcessIdsInList);
      inside = std::ranges::count(ids, GetProcessId(child)) > 0;
    } else if (IsProcessInJob(GetCurrentProcess(), nullptr, &inside) &&
               inside) {
      IsProcessInJob(child, nullptr, &inside);
    }
    return inside ? "it is in the job object too" : "";
  });
}

}  // namespace bailiff::probe
