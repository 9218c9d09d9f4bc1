#ifndef BAILIFF_TESTS_WINDOWS_PROGRAM_SITE_H_
#define BAILIFF_TESTS_WINDOWS_PROGRAM_SITE_H_

#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "base/host.h"
#include "policy/windows/command_line.h"
#include "tests/windows/site.h"

namespace bailiff::win32 {

using Words = std::vector<std::string>;

inline std::string ProbeAllowed() {
  return absl::StrCat(
      "version: 1 rule { verdict: ALLOW program: 'probe' } limits { grace_ms: "
      "100 } files { read: '",
      absl::CEscape(ToWindowsPath(DirName(Bundled("probe.exe")))), "' }");
}

// Runs bailiff.exe in "ws", with a home and a state folder of its own.
class ProgramTest : public WindowsTest {
 protected:
  struct Ending {
    DWORD status = 0;
    std::string out;
    std::string err;
  };

  // Its output goes to the files "N.out" and "N.err".
  Handle Launch(const Words& arguments, absl::string_view input = "") {
    const std::string name = absl::StrCat(++launches_);
    const Handle in = Open(Put(name + ".in", input), GENERIC_READ).value();
    const Handle out =
        Open(At(name + ".out"), GENERIC_WRITE, CREATE_NEW).value();
    const Handle err =
        Open(At(name + ".err"), GENERIC_WRITE, CREATE_NEW).value();
    for (const Handle* stream : {&in, &out, &err}) {
      SetHandleInformation(Raw(*stream), HANDLE_FLAG_INHERIT,
                           HANDLE_FLAG_INHERIT);
    }
    Variables variables = Host::Current().environment;
    variables["PATH"] = ToWindowsPath(DirName(Bundled("probe.exe"))) + ";" +
                        ToWindowsPath(At("tools"));
    variables["LOCALAPPDATA"] = ToWindowsPath(At("state"));
    EXPECT_OK(MakeInheritingFolders(At("host-temp")));
    variables["TEMP"] = variables["TMP"] = ToWindowsPath(At("host-temp"));
    variables["USERPROFILE"] = variables["HOME"] = ToWindowsPath(At("home"));
    EXPECT_OK(MakeInheritingFolders(At("home")));
    variables.erase("TMPDIR");
    variables.erase("XDG_STATE_HOME");
    std::wstring environment;
    for (const auto& [key, value] : variables) {
      environment += Wide(key + "=" + value) + L'\0';
    }
    std::wstring line = Wide(
        windows::ProgramLine(ToWindowsPath(Bundled("bailiff.exe")), arguments)
            .value());
    STARTUPINFOW startup{.cb = sizeof startup,
                         .dwFlags = STARTF_USESTDHANDLES,
                         .hStdInput = Raw(in),
                         .hStdOutput = Raw(out),
                         .hStdError = Raw(err)};
    PROCESS_INFORMATION made{};
    EXPECT_TRUE(CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE,
                               CREATE_UNICODE_ENVIRONMENT, environment.data(),
                               Wide(ToWindowsPath(At("ws"))).c_str(), &startup,
                               &made));
    CloseHandle(made.hThread);
    return Own(made.hProcess);
  }

  Ending Bailiff(const Words& arguments, absl::string_view input = "") {
    const Handle process = Launch(arguments, input);
    EXPECT_EQ(WaitForSingleObject(Raw(process), 60'000), WAIT_OBJECT_0);
    Ending ending{.out = Content(absl::StrCat(launches_, ".out")),
                  .err = Content(absl::StrCat(launches_, ".err"))};
    GetExitCodeProcess(Raw(process), &ending.status);
    return ending;
  }

  std::string PolicyNeeding(const std::string& level) const {
    return "--policy=" +
           ToWindowsPath(
               Put(level + ".txtpb",
                   absl::StrCat(ProbeAllowed(), " sandbox { minimum: ", level,
                                " }")));
  }

  const std::string any_level_ = PolicyNeeding("NONE");
  int launches_ = 0;
};

}  // namespace bailiff::win32

#endif  // BAILIFF_TESTS_WINDOWS_PROGRAM_SITE_H_
