#include "base/host.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/win32.h"
#include "services/jobs/live/supervisor_handles.h"
#include "services/jobs/live/supervisor_process.h"

namespace bailiff::jobs {
namespace {

// The handles that the supervisor inherits, and the variables that name them.
struct Bequest {
  absl::Status Add(absl::string_view variable, const Handle& handle) {
    if (!handle.valid()) return absl::OkStatus();
    ASSIGN_OR_RETURN(copies.emplace_back(), Handle::Duplicate(handle.get()));
    list.push_back(win32::Raw(copies.back()));
    Set(variable, absl::StrCat(copies.back().get()));
    return win32::Check(SetHandleInformation(list.back(), HANDLE_FLAG_INHERIT,
                                             HANDLE_FLAG_INHERIT),
                        "pass a handle on");
  }

  void Set(absl::string_view name, absl::string_view value) {
    environment += win32::Wide(absl::StrCat(name, "=", value)) + L'\0';
  }

  std::vector<Handle> copies;
  std::vector<HANDLE> list;
  std::wstring environment;
};

}  // namespace

absl::StatusOr<std::function<void()>> SpawnSupervisor(
    const std::string& program, const Handle& socket, const Handle& temp) {
  wchar_t windows[MAX_PATH] = {};
  GetSystemWindowsDirectoryW(windows, MAX_PATH);
  Bequest bequest;
  RETURN_IF_ERROR(bequest.Add(kOrderVariable, socket));
  RETURN_IF_ERROR(bequest.Add(kTempVariable, temp));
  // Windows' own libraries need it.
  bequest.Set("SYSTEMROOT", win32::Narrow(windows));

  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> room(size);
  STARTUPINFOEXW startup{
      {.cb = sizeof startup},
      reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data())};
  RETURN_IF_ERROR(win32::Check(
      InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size),
      "list the supervisor's handles"));
  const std::shared_ptr<_PROC_THREAD_ATTRIBUTE_LIST> attributes(
      startup.lpAttributeList, DeleteProcThreadAttributeList);
  RETURN_IF_ERROR(
      win32::Check(UpdateProcThreadAttribute(
                       attributes.get(), 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                       bequest.list.data(),
                       bequest.list.size() * sizeof(HANDLE), nullptr, nullptr),
                   "list the supervisor's handles"));

  const std::string shown = ToWindowsPath(program);
  const std::wstring file = win32::Wide(shown);
  std::wstring line =
      win32::Wide(absl::StrCat("bailiff ", kSupervisorSubcommand));
  PROCESS_INFORMATION made{};
  const auto start = [&](DWORD flags) {
    return CreateProcessW(
        file.c_str(), line.data(), nullptr, nullptr, TRUE,
        flags | DETACHED_PROCESS | CREATE_UNICODE_ENVIRONMENT |
            EXTENDED_STARTUPINFO_PRESENT,
        bequest.environment.data(), windows, &startup.StartupInfo, &made);
  };
  // The host's own job object may forbid leaving it.
  if (!start(CREATE_BREAKAWAY_FROM_JOB) && !start(0)) {
    return absl::FailedPreconditionError(
        win32::LastError("cannot start the supervisor ", shown).message());
  }
  CloseHandle(made.hThread);
  CloseHandle(made.hProcess);
  return [] {};
}

}  // namespace bailiff::jobs
