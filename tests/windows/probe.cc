// A program for tests to run: `probe.exe VERB [OPERAND...]` tries one thing.

#include <winsock2.h>

// After <winsock2.h>.
#include <aclapi.h>
#include <fcntl.h>
#include <io.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

using Operands = wchar_t**;

// No test waits this long, and nothing is left for longer if one fails.
constexpr DWORD kLongSleepMs = 120'000;

HANDLE Stream(DWORD which) { return GetStdHandle(which); }

void Print(const std::wstring& text) {
  std::string bytes(text.size() * 3, '\0');
  const int size =
      WideCharToMultiByte(CP_UTF8, 0, text.data(), text.size(), bytes.data(),
                          bytes.size(), nullptr, nullptr);
  fwrite(bytes.data(), 1, size, stdout);
  fflush(stdout);
}

void PrintNumber(unsigned long number) {
  Print(std::to_wstring(number) + L"\n");
}

// Any other error shows as itself, so that it cannot pass for a denial.
void Report(bool done) {
  const DWORD error = GetLastError();
  Print(done                           ? L"done"
        : error == ERROR_ACCESS_DENIED ? L"denied"
                                       : L"error " + std::to_wstring(error));
}

std::wstring Expanded(const wchar_t* text) {
  wchar_t expanded[4096] = {};
  ExpandEnvironmentStringsW(text, expanded, std::size(expanded));
  return expanded;
}

HANDLE OpenFor(DWORD access, const wchar_t* path, DWORD disposition) {
  return CreateFileW(Expanded(path).c_str(), access, FILE_SHARE_READ, nullptr,
                     disposition, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
}

// Returns its id, or 0.
DWORD StartSelf(std::wstring operands, DWORD flags, HANDLE output = nullptr) {
  wchar_t self[MAX_PATH];
  GetModuleFileNameW(nullptr, self, MAX_PATH);
  STARTUPINFOW startup{.cb = sizeof startup,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdOutput = output};
  PROCESS_INFORMATION made{};
  operands.insert(0, L"probe ");
  CreateProcessW(self, operands.data(), nullptr, nullptr, TRUE, flags, nullptr,
                 nullptr, &startup, &made);
  return made.dwProcessId;
}

// A child that tries to leave the job and the console.
void Abandon(Operands) {
  const DWORD child =
      StartSelf(L"sleep", DETACHED_PROCESS | CREATE_BREAKAWAY_FROM_JOB);
  PrintNumber(child != 0 ? child : StartSelf(L"sleep", DETACHED_PROCESS));
}

void Copy(HANDLE from, DWORD most) {
  char buffer[4096];
  for (DWORD count = 0;
       most > 0 &&
       ReadFile(from, buffer, std::min<DWORD>(most, sizeof buffer), &count,
                nullptr) &&
       count > 0;
       most -= count) {
    fwrite(buffer, 1, count, stdout);
    fflush(stdout);
  }
}

void PipeFromChild(Operands) {
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  HANDLE read = nullptr;
  HANDLE write = nullptr;
  if (!CreatePipe(&read, &write, &inherited, 0)) return Report(false);
  if (StartSelf(L"args piped", 0, write) == 0) return Report(false);
  CloseHandle(write);
  Copy(read, MAXDWORD);
}

// For each line typed, prints the console's size. An empty line ends it.
void Converse(Operands) {
  char line[64];
  do {
    CONSOLE_SCREEN_BUFFER_INFO screen{};
    GetConsoleScreenBufferInfo(Stream(STD_OUTPUT_HANDLE), &screen);
    // In one write, or the console puts escape sequences between the letters.
    const int size =
        snprintf(line, sizeof line, "size=%dx%d.\r\n", screen.dwSize.X,
                 screen.srWindow.Bottom - screen.srWindow.Top + 1);
    DWORD count = 0;
    WriteFile(Stream(STD_OUTPUT_HANDLE), line, size, &count, nullptr);
  } while (fgets(line, sizeof line, stdin) != nullptr && line[0] > ' ');
}

void Listen(Operands) {
  WSADATA library;
  WSAStartup(MAKEWORD(2, 2), &library);
  const SOCKET server = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* const name = reinterpret_cast<sockaddr*>(&address);
  int size = sizeof address;
  if (bind(server, name, size) != 0 || listen(server, 1) != 0) exit(1);
  getsockname(server, name, &size);
  PrintNumber(ntohs(address.sin_port));
  Sleep(kLongSleepMs);
}

void DescribeToken(Operands) {
  HANDLE token = nullptr;
  OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token);
  alignas(void*) char answer[4096] = {};
  DWORD size = 0;
  GetTokenInformation(token, TokenPrivileges, answer, sizeof answer, &size);
  const DWORD privileges =
      reinterpret_cast<TOKEN_PRIVILEGES*>(answer)->PrivilegeCount;
  GetTokenInformation(token, TokenIntegrityLevel, answer, sizeof answer, &size);
  void* const level =
      reinterpret_cast<TOKEN_MANDATORY_LABEL*>(answer)->Label.Sid;
  printf("restricted=%d privileges=%lu integrity=%lu", IsTokenRestricted(token),
         privileges, *GetSidSubAuthority(level, 0));
}

void Write(Operands operands) {
  const HANDLE file = OpenFor(GENERIC_WRITE, operands[0], OPEN_ALWAYS);
  DWORD count = 0;
  Report(file != INVALID_HANDLE_VALUE &&
         WriteFile(file, "written", 7, &count, nullptr));
}

void OpenWith(DWORD access, const wchar_t* path) {
  Report(OpenFor(access, path, OPEN_EXISTING) != INVALID_HANDLE_VALUE);
}

const struct {
  const wchar_t* name;
  void (*run)(Operands);
} kVerbs[] = {
    {L"args",
     [](Operands words) {
       for (; *words != nullptr; ++words)
         Print(L"[" + (*words + std::wstring(L"]")));
     }},
    {L"expand", [](Operands text) { Print(Expanded(text[0])); }},
    {L"exit",
     [](Operands code) {
       Print(L"out");
       fputs(code[1] != nullptr ? "spawn EPERM" : "err", stderr);
       fflush(stderr);
       ExitProcess(wcstoul(code[0], nullptr, 0));
     }},
    {L"cat",
     [](Operands most) {
       Copy(Stream(STD_INPUT_HANDLE), *most ? _wtoi(*most) : MAXDWORD);
     }},
    {L"flood",
     [](Operands) {
       for (int i = 0; i < 1 << 14; ++i) Print(std::wstring(4096, L'x'));
     }},
    {L"sleep", [](Operands) { Sleep(kLongSleepMs); }},
    {L"abandon", Abandon},
    {L"tree",
     [](Operands) {
       Abandon(nullptr);
       Sleep(kLongSleepMs);
     }},
    {L"pipe", PipeFromChild},
    {L"converse", Converse},
    {L"listen", Listen},
    {L"token", DescribeToken},
    {L"signal",
     [](Operands event) { SetEvent(LongToHandle(_wtoi(event[0]))); }},
    {L"desktop",
     [](Operands) {
       wchar_t name[MAX_PATH] = {};
       GetUserObjectInformationW(GetThreadDesktop(GetCurrentThreadId()),
                                 UOI_NAME, name, sizeof name, nullptr);
       Print(name);
     }},
    {L"confinement",
     [](Operands) {
       JOBOBJECT_BASIC_UI_RESTRICTIONS ui{};
       QueryInformationJobObject(nullptr, JobObjectBasicUIRestrictions, &ui,
                                 sizeof ui, nullptr);
       PROCESS_MITIGATION_EXTENSION_POINT_DISABLE_POLICY points{};
       GetProcessMitigationPolicy(GetCurrentProcess(),
                                  ProcessExtensionPointDisablePolicy, &points,
                                  sizeof points);
       printf("mitigated=%lu ui=%lx", points.Flags & 1, ui.UIRestrictionsClass);
     }},
    {L"allocate",
     [](Operands) {
       Report(VirtualAlloc(nullptr, 256 << 20, MEM_COMMIT, PAGE_READWRITE));
     }},
    {L"start", [](Operands) { Report(StartSelf(L"sleep", 0) != 0); }},
    {L"nest",
     [](Operands) {
       Report(AssignProcessToJobObject(CreateJobObjectW(nullptr, nullptr),
                                       GetCurrentProcess()));
     }},
    {L"spin",
     [](Operands) {
       for (const auto end = GetTickCount64() + 30'000;
            GetTickCount64() < end;) {
       }
     }},
    {L"write", Write},
    {L"read", [](Operands path) { OpenWith(GENERIC_READ, path[0]); }},
    {L"delete", [](Operands path) { Report(DeleteFileW(path[0])); }},
    {L"rename", [](Operands paths) { Report(MoveFileW(paths[0], paths[1])); }},
    {L"link",
     [](Operands paths) {
       Report(CreateHardLinkW(paths[1], paths[0], nullptr));
     }},
    {L"mkdir",
     [](Operands path) {
       Report(CreateDirectoryW(Expanded(path[0]).c_str(), nullptr));
     }},
    {L"hide",
     [](Operands path) {
       Report(SetFileAttributesW(path[0], FILE_ATTRIBUTE_HIDDEN));
     }},
    {L"relist", [](Operands path) { OpenWith(WRITE_DAC, path[0]); }},
    {L"enter-process",
     [](Operands id) {
       Report(OpenProcess(PROCESS_VM_WRITE | PROCESS_DUP_HANDLE, FALSE,
                          _wtoi(id[0])) != nullptr);
     }},
};

}  // namespace

int wmain(int count, wchar_t** words) {
  _setmode(_fileno(stdout), _O_BINARY);
  for (const auto& [name, run] : kVerbs) {
    if (count < 2 || wcscmp(words[1], name) != 0) continue;
    run(words + 2);
    return 0;
  }
  return 2;
}
