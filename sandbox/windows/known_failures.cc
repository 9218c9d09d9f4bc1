#include "sandbox/windows/known_failures.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/windows/access/private_folders.h"

namespace bailiff::win32 {
namespace {

constexpr char kWithoutToken[] = "sandbox { minimum: NONE maximum: NONE }";

constexpr char kMsysFailure[] =
    "Git Bash and other MSYS or Cygwin programs cannot start under a "
    "restricted token, which cannot open their signal pipe or shared memory";

constexpr char kPackageFailure[] =
    "Windows may refuse to start a packaged (MSIX) program, such as one from "
    "the Microsoft Store, in a sandbox. Install its MSI or ZIP build";

constexpr char kConsoleFailure[] =
    "a program that asks for a console of its own cannot make one under a "
    "restricted token, and ends with 0xC0000142. Start it without "
    "CREATE_NO_WINDOW, CREATE_NEW_CONSOLE or Node's windowsHide";

struct KnownFailure {
  // The program's message holds both.
  const char* words[2];
  const char* cause;
};

constexpr KnownFailure kKnownFailures[] = {
    {{"EPERM", "spawn"},
     "Node cannot give a child piped streams under a restricted token, which "
     "cannot write to its own named pipes. Use stdio: 'inherit', 'ignore' or a "
     "file"},
    {{"_winapi.CreateFile", "WinError 5"},
     "Python's asyncio and multiprocessing cannot open their named pipes under "
     "a restricted token without Bailiff's module. Drop -I, -E and -S, and "
     "keep "
     "PYTHONPATH"},
    // From the launcher of a virtual environment.
    {{"Unable to create process", "WindowsApps"}, kPackageFailure},
    // As Python, Node and Go print it.
    {{"3221225794", ""}, kConsoleFailure},
    {{"0xc0000142", ""}, kConsoleFailure},
    {{"SEC_E_NO_CREDENTIALS", ""},
     "Schannel, Windows' own TLS, gives a restricted token no credentials. "
     "Use a program with a TLS library of its own, such as Node or Python"},
    {{"*** fatal error - ", "Win32 error 5"}, kMsysFailure},
    {{"*** fatal error - ", "0xC0000022"}, kMsysFailure},
};

// Since 3.12.4, mode 0o700 gives a folder an access list for its owner alone,
// and a restricted token does not count as the owner. A named pipe without a
// descriptor gets such a list too.
constexpr char kPythonModule[] =
    R"py(# Gives private folders and named pipes the sandbox's access entries.
import os
import sys


class _Mkdir:
    # No function, which would be bound where a class keeps os.mkdir.
    real = os.mkdir

    def __call__(self, path, mode=0o777, **options):
        return self.real(path, 0o777, **options)


class _CreateNamedPipe:
    def __init__(self, real):
        self.real = real

    def __call__(self, *arguments):
        if arguments[7:] != (0,):
            return self.real(*arguments)
        try:
            import ctypes
        except ImportError:
            return self.real(*arguments)
        # An empty descriptor of revision 1 asks for the token's default list.
        descriptor = (ctypes.c_size_t * 5)(1)
        attributes = (ctypes.c_size_t * 3)(0, ctypes.addressof(descriptor))
        attributes[0] = ctypes.sizeof(attributes)
        return self.real(*arguments[:7], ctypes.addressof(attributes))


os.mkdir = _Mkdir()
if "_winapi" in sys.builtin_module_names:
    import _winapi

    _winapi.CreateNamedPipe = _CreateNamedPipe(_winapi.CreateNamedPipe)

# Makes way for the module of this name that would have been found.
sys.path[:] = [p for p in sys.path if p != os.path.dirname(__file__)]
_this = sys.modules.pop(__name__)
try:
    import sitecustomize
except ImportError:
    sys.modules[__name__] = _this
)py";

}  // namespace

absl::Status CheckRunsUnderToken(const std::string& program) {
  const std::string folder(DirName(program));
  const auto exists = [&](const char* name) {
    return Stat(JoinPath(folder, name)).ok();
  };
  // Git's bin holds launchers: git.exe is native, and the shells are not.
  const bool launcher = absl::EqualsIgnoreCase(BaseName(program), "bash.exe") ||
                        absl::EqualsIgnoreCase(BaseName(program), "sh.exe");
  if (!exists("msys-2.0.dll") && !exists("cygwin1.dll") &&
      !(launcher && exists("../usr/bin/msys-2.0.dll"))) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      absl::StrCat(kMsysFailure,
                   ". Give a native program and its arguments, or accept less "
                   "with: ",
                   kWithoutToken));
}

std::string WhyItMayNotStart(absl::string_view program) {
  // Both the packages and their aliases are in folders of this name.
  return absl::StrContains(absl::AsciiStrToLower(program), "/windowsapps/")
             ? absl::StrCat(". ", kPackageFailure)
             : "";
}

absl::Status AdaptPython(const std::string& folder,
                         internal::CommandSpec& command) {
  RETURN_IF_ERROR(
      WriteNewFile(JoinPath(folder, "sitecustomize.py"), kPythonModule));
  constexpr absl::string_view kName = "PYTHONPATH=";
  std::string search = absl::StrCat(kName, ToWindowsPath(folder));
  for (const std::string& entry : command.environment()) {
    // An empty part would mean the working directory.
    if (absl::StartsWithIgnoreCase(entry, kName) &&
        entry.size() > kName.size()) {
      absl::StrAppend(&search, ";", entry.substr(kName.size()));
    }
  }
  command.add_environment(search);
  return absl::OkStatus();
}

void FailureSpotter::Read(absl::string_view output) {
  for (const auto& [words, cause] : kKnownFailures) {
    if (absl::StrContains(output, words[0]) &&
        absl::StrContains(output, words[1])) {
      cause_ = cause;
    }
  }
}

void FailureSpotter::Explain(v1::RunResult& result) const {
  const bool by_status =
      static_cast<uint32_t>(result.exit_code()) == kLibraryFailedToLoad;
  const char* const cause = by_status ? kConsoleFailure : cause_;
  if (result.exit_code() == 0 || cause == nullptr) return;
  result.set_message(absl::StrCat(
      "the command failed, and its ", by_status ? "exit code" : "output",
      " suggests why: ", cause, ". Or accept less with: ", kWithoutToken));
}

}  // namespace bailiff::win32
