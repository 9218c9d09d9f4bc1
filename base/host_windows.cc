#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/host.h"
#include "base/path.h"
#include "base/win32.h"

namespace bailiff {
namespace {

std::string FolderIn(const Host& host, const std::string& variable,
                     const std::string& otherwise) {
  const std::string path =
      CleanPath(FromWindowsPath(host.Variable(variable)).value_or(""));
  return IsAbsolute(path) && path != "/" ? path : otherwise;
}

}  // namespace

constinit const Platform kThisPlatform = kWindowsPlatform;

Host Host::Current() {
  Host host;
  wchar_t* const block = GetEnvironmentStringsW();
  for (const wchar_t* entry = block; entry != nullptr && *entry != L'\0';
       entry += wcslen(entry) + 1) {
    const std::pair<std::string, std::string> variable =
        absl::StrSplit(win32::Narrow(entry), absl::MaxSplits('=', 1));
    // "=C:=C:\a" is cmd.exe's note of a drive's folder.
    if (variable.first.empty()) continue;
    host.environment.emplace(absl::AsciiStrToUpper(variable.first),
                             variable.second);
  }
  FreeEnvironmentStringsW(block);
  host.home = FolderIn(host, "USERPROFILE", "/nonexistent");
  return host;
}

std::string HomeOfUser(const std::string&) { return ""; }

std::string Host::Variable(const std::string& name) const {
  const auto found = environment.find(absl::AsciiStrToUpper(name));
  return found == environment.end() ? "" : found->second;
}

std::string Host::StateDirectory() const {
  const std::string local =
      FolderIn(*this, "LOCALAPPDATA", JoinPath(home, "AppData/Local"));
  return JoinPath(FolderIn(*this, "XDG_STATE_HOME", local), "bailiff");
}

}  // namespace bailiff
