#include <memory>

#include "authoring/verify/bare_process.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/win32.h"
#include "policy/windows/command_line.h"

namespace bailiff::verify {
namespace {

absl::Status MakeInheritable(HANDLE handle) {
  return win32::Check(
      SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT),
      "make a handle inheritable");
}

}  // namespace

absl::StatusOr<std::function<void()>> StartBare(const BareCommand& command,
                                                const Handle& input,
                                                const Handle& output) {
  const std::string program = PathForUser(command.program);
  ASSIGN_OR_RETURN(const std::string line,
                   windows::ProgramLine(program, command.arguments));
  std::wstring environment;
  for (const auto& [name, value] : command.environment) {
    environment += win32::Wide(absl::StrCat(name, "=", value)) + L'\0';
  }
  // Only these: another trial's pipe must not be kept open.
  std::vector<HANDLE> handles = {win32::Raw(input), win32::Raw(output)};
  if (command.stray != Handle::kInvalid) {
    handles.push_back(win32::Raw(command.stray));
  }
  for (HANDLE handle : handles) RETURN_IF_ERROR(MakeInheritable(handle));
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> storage(size);
  const auto list =
      reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data());
  RETURN_IF_ERROR(
      win32::Check(InitializeProcThreadAttributeList(list, 1, 0, &size),
                   "list a child's handles"));
  STARTUPINFOEXW startup = {.StartupInfo = {.cb = sizeof startup,
                                            .dwFlags = STARTF_USESTDHANDLES,
                                            .hStdInput = handles[0],
                                            .hStdOutput = handles[1],
                                            .hStdError = handles[1]},
                            .lpAttributeList = list};
  PROCESS_INFORMATION started = {};
  const absl::Status status = win32::Check(
      UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                handles.data(), handles.size() * sizeof(HANDLE),
                                nullptr, nullptr) &&
          CreateProcessW(win32::Wide(program).c_str(), win32::Wide(line).data(),
                         nullptr, nullptr, TRUE,
                         EXTENDED_STARTUPINFO_PRESENT |
                             CREATE_UNICODE_ENVIRONMENT | DETACHED_PROCESS,
                         environment.data(),
                         win32::Wide(PathForUser(command.folder)).c_str(),
                         &startup.StartupInfo, &started),
      "start ", program);
  DeleteProcThreadAttributeList(list);
  RETURN_IF_ERROR(status);
  CloseHandle(started.hThread);
  return [process = started.hProcess] {
    WaitForSingleObject(process, INFINITE);
    CloseHandle(process);
  };
}

absl::StatusOr<Handle> LeaveOpen(const std::string& path) {
  ASSIGN_OR_RETURN(Handle file, win32::Open(path, GENERIC_READ));
  RETURN_IF_ERROR(MakeInheritable(win32::Raw(file)));
  return file;
}

}  // namespace bailiff::verify
