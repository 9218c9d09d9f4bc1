#include "sandbox/windows/process.h"

#include <map>

#include "absl/strings/match.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff::win32 {
namespace {

constexpr size_t kMaxCommandLineCharacters = 32766;

// Only those that compilers and runtimes can bear: they generate code, load
// unsigned libraries and start programs from the workspace.
constexpr DWORD64 kMitigations =
    PROCESS_CREATION_MITIGATION_POLICY_HEAP_TERMINATE_ALWAYS_ON |
    PROCESS_CREATION_MITIGATION_POLICY_EXTENSION_POINT_DISABLE_ALWAYS_ON;
// These would stop programs on a share, and may upset MSYS's fork.
constexpr DWORD64 kMitigationsWithToken =
    kMitigations | PROCESS_CREATION_MITIGATION_POLICY_BOTTOM_UP_ASLR_ALWAYS_ON |
    PROCESS_CREATION_MITIGATION_POLICY_IMAGE_LOAD_NO_REMOTE_ALWAYS_ON;

class AttributeList {
 public:
  AttributeList() {
    constexpr DWORD kMostAttributes = 4;
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, kMostAttributes, 0, &size);
    memory_.resize(size);
    usable_ =
        InitializeProcThreadAttributeList(get(), kMostAttributes, 0, &size);
  }
  ~AttributeList() {
    if (usable_) DeleteProcThreadAttributeList(get());
  }

  // `value` must outlive the list.
  absl::Status Set(DWORD_PTR attribute, void* value, size_t size) {
    return Check(
        usable_ && UpdateProcThreadAttribute(get(), 0, attribute, value, size,
                                             nullptr, nullptr),
        "set a process's attributes");
  }

  LPPROC_THREAD_ATTRIBUTE_LIST get() {
    return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(memory_.data());
  }

 private:
  std::vector<char> memory_;
  bool usable_ = false;
};

absl::Status CheckStartable(const internal::CommandSpec& command,
                            const std::wstring& line) {
  // CreateProcess would hand a batch file to cmd.exe, which reads the line by
  // other rules than those it was quoted for.
  if (!absl::EndsWithIgnoreCase(command.program(), ".exe") &&
      !absl::EndsWithIgnoreCase(command.program(), ".com")) {
    return absl::InvalidArgumentError("it is no .exe or .com file");
  }
  if (line.empty() || line.find(L'\0') != line.npos) {
    return absl::InvalidArgumentError("its command line is empty or has a NUL");
  }
  if (line.size() > kMaxCommandLineCharacters) {
    return absl::InvalidArgumentError(absl::StrCat(
        "its command line has ", line.size(),
        " characters, and Windows allows ", kMaxCommandLineCharacters));
  }
  ASSIGN_OR_RETURN(const std::string folder,
                   RealPath(command.working_directory()));
  if (absl::EqualsIgnoreCase(folder, command.working_directory())) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "the working directory now leads to ", ToWindowsPath(folder)));
}

absl::Status PassStreams(std::vector<HANDLE>& streams,
                         AttributeList& attributes, STARTUPINFOW& startup) {
  // Even with none: the process would otherwise get copies of the host's.
  startup.dwFlags |= STARTF_USESTDHANDLES;
  if (streams.empty()) return absl::OkStatus();
  for (const HANDLE stream : streams) {
    RETURN_IF_ERROR(Check(
        SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT),
        "pass on a stream"));
  }
  startup.hStdInput = streams[0];
  startup.hStdOutput = streams[1];
  startup.hStdError = streams[2];
  return attributes.Set(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, streams.data(),
                        streams.size() * sizeof(HANDLE));
}

// A packaged program gets another token than the one that it was started with.
absl::Status CheckStillRestricted(HANDLE process) {
  HANDLE raw = nullptr;
  RETURN_IF_ERROR(
      Check(OpenProcessToken(process, TOKEN_QUERY, &raw), "open its token"));
  const Handle token = Own(raw);
  return IsTokenRestricted(raw)
             ? absl::OkStatus()
             : absl::InternalError("it did not keep the restricted token");
}

absl::Status LetRun(const PROCESS_INFORMATION& made, const JobObject& job,
                    const Handle& token) {
  BOOL in_job = FALSE;
  IsProcessInJob(made.hProcess, Raw(job.handle()), &in_job);
  if (!in_job) return absl::InternalError("it did not join its job object");
  if (token.valid() && IsTokenRestricted(Raw(token))) {
    RETURN_IF_ERROR(CheckStillRestricted(made.hProcess));
  }
  // The result tells of a job that ends without them.
  if (CheckInterfaceLimits().ok()) job.RestrictUserInterface().IgnoreError();
  return Check(ResumeThread(made.hThread) != static_cast<DWORD>(-1),
               "let it run");
}

// Suspended, and so it dies with `job` without having run.
absl::StatusOr<Handle> MakeIdleProcess(const JobObject& job) {
  ASSIGN_OR_RETURN(const std::string system, SystemFolder());
  const std::wstring program = Wide(ToWindowsPath(JoinPath(system, "cmd.exe")));
  HANDLE raw_job = Raw(job.handle());
  AttributeList attributes;
  RETURN_IF_ERROR(
      attributes.Set(PROC_THREAD_ATTRIBUTE_JOB_LIST, &raw_job, sizeof raw_job));
  STARTUPINFOEXW startup{
      .StartupInfo = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES},
      .lpAttributeList = attributes.get()};
  PROCESS_INFORMATION made{};
  RETURN_IF_ERROR(Check(
      CreateProcessW(
          program.c_str(), nullptr, nullptr, nullptr, FALSE,
          CREATE_SUSPENDED | DETACHED_PROCESS | EXTENDED_STARTUPINFO_PRESENT,
          nullptr, Wide(ToWindowsPath(system)).c_str(), &startup.StartupInfo,
          &made),
      "make a process to try them on"));
  CloseHandle(made.hThread);
  return Own(made.hProcess);
}

absl::Status TryInterfaceLimits() {
  ASSIGN_OR_RETURN(const JobObject outer, JobObject::Create({}));
  ASSIGN_OR_RETURN(const JobObject inner, JobObject::Create({}));
  ASSIGN_OR_RETURN(const Handle process, MakeIdleProcess(outer));
  RETURN_IF_ERROR(outer.RestrictUserInterface());
  RETURN_IF_ERROR(
      Check(AssignProcessToJobObject(Raw(inner.handle()), Raw(process)),
            "nest a job object under them, as Node does"));
  return outer.RestrictsUserInterface()
             ? absl::OkStatus()
             : absl::UnimplementedError("the system takes them and keeps none");
}

}  // namespace

const absl::Status& CheckInterfaceLimits() {
  static const auto* const verdict = new absl::Status(TryInterfaceLimits());
  return *verdict;
}

absl::StatusOr<std::string> SystemFolder() {
  wchar_t name[MAX_PATH];
  const UINT size = GetSystemDirectoryW(name, MAX_PATH);
  RETURN_IF_ERROR(Check(size != 0 && size < MAX_PATH, "find System32"));
  return FromWindowsPath(Narrow(name));
}

std::wstring EnvironmentBlock(const internal::CommandSpec& command) {
  const auto before = [](const std::wstring& a, const std::wstring& b) {
    return CompareStringOrdinal(a.data(), a.size(), b.data(), b.size(), TRUE) ==
           CSTR_LESS_THAN;
  };
  std::map<std::wstring, std::wstring, decltype(before)> by_name;
  for (const std::string& text : command.environment()) {
    // What follows a NUL would be another variable.
    const std::wstring entry = Wide(text.c_str());
    if (!entry.empty()) by_name[entry.substr(0, entry.find(L'=', 1))] = entry;
  }
  std::wstring block;
  for (const auto& [name, entry] : by_name) block += entry + L'\0';
  return block.append(block.empty() ? 2 : 1, L'\0');
}

absl::StatusOr<Process> StartProcess(const internal::CommandSpec& command,
                                     Surroundings surroundings) {
  std::wstring line = Wide(command.command_line());
  RETURN_IF_ERROR(CheckStartable(command, line));
  const bool restricted = surroundings.token.valid();

  HANDLE job = Raw(surroundings.job.handle());
  DWORD64 mitigations = restricted ? kMitigationsWithToken : kMitigations;
  AttributeList attributes;
  STARTUPINFOEXW startup{
      .StartupInfo = {.cb = sizeof startup,
                      .lpDesktop = surroundings.desktop.data()},
      .lpAttributeList = attributes.get()};
  RETURN_IF_ERROR(
      attributes.Set(PROC_THREAD_ATTRIBUTE_JOB_LIST, &job, sizeof job));
  RETURN_IF_ERROR(attributes.Set(PROC_THREAD_ATTRIBUTE_MITIGATION_POLICY,
                                 &mitigations, sizeof mitigations));
  // This one takes the value itself, and not its address.
  RETURN_IF_ERROR(attributes.Set(PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE,
                                 surroundings.console, sizeof(HPCON)));
  RETURN_IF_ERROR(
      PassStreams(surroundings.streams, attributes, startup.StartupInfo));

  const std::wstring program = Wide(ToWindowsPath(command.program()));
  const std::wstring folder = Wide(ToWindowsPath(command.working_directory()));
  std::wstring environment = EnvironmentBlock(command);
  PROCESS_INFORMATION made{};
  // Without a token this is CreateProcessW. A restricted copy of the caller's
  // own needs no privilege.
  RETURN_IF_ERROR(Check(
      CreateProcessAsUserW(
          Raw(surroundings.token), program.c_str(), line.data(), nullptr,
          nullptr, !surroundings.streams.empty(),
          CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT |
              EXTENDED_STARTUPINFO_PRESENT,
          environment.data(), folder.c_str(), &startup.StartupInfo, &made),
      "make its process"));
  Process process{Own(made.hProcess), made.dwProcessId};
  const Handle thread = Own(made.hThread);
  const absl::Status runs = LetRun(made, surroundings.job, surroundings.token);
  if (!runs.ok()) {
    TerminateProcess(made.hProcess, JobObject::kKilledExitCode);
    return runs;
  }
  return process;
}

}  // namespace bailiff::win32
