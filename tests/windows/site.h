#ifndef BAILIFF_TESTS_WINDOWS_SITE_H_
#define BAILIFF_TESTS_WINDOWS_SITE_H_

// What the Windows tests share.

#include <functional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "bailiff/v1/result.pb.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/fs/wine.h"
#include "base/path.h"
#include "base/win32.h"
#include "sandbox/windows/access/private_folders.h"
#include "tests/support/matchers.h"

namespace bailiff::win32 {

// Never on Windows, where a wall that does not hold is a failure.
#define SKIP_UNDER_WINE(reason) \
  if (::bailiff::win32::UnderWine()) GTEST_SKIP() << (reason)

inline constexpr char kWineIgnoresTokens[] =
    "Wine does not enforce restricted tokens";

// A program that is bundled beside the test's own.
inline std::string Bundled(absl::string_view name) {
  wchar_t self[MAX_PATH];
  GetModuleFileNameW(nullptr, self, MAX_PATH);
  const std::string own =
      RealPath(FromWindowsPath(Narrow(self)).value()).value();
  return JoinPath(DirName(own), name);
}

inline bool Eventually(const std::function<bool()>& condition) {
  const absl::Time deadline = SteadyNow() + absl::Minutes(1);
  while (!condition()) {
    if (SteadyNow() > deadline) return false;
    Sleep(10);
  }
  return true;
}

inline uint32_t NumberIn(absl::string_view text) {
  uint32_t number = 0;
  EXPECT_TRUE(absl::SimpleAtoi(text, &number) && number != 0) << text;
  return number;
}

inline bool IsAlive(uint32_t pid) {
  return OpenLiveProcess(pid, SYNCHRONIZE).valid();
}

// The command exited with 0 and printed something that `output` matches.
MATCHER_P(Printed, output, "") {
  *result_listener << arg.message() << " exit code " << arg.exit_code() << ": "
                   << arg.standard_output().data().substr(0, 500)
                   << arg.standard_error().data();
  return arg.outcome() == v1::RunResult::EXITED && arg.exit_code() == 0 &&
         testing::Matches(output)(arg.standard_output().data());
}

// Each test has a folder of its own, with "ws" for the workspace.
class WindowsTest : public testing::Test {
 protected:
  WindowsTest() { EXPECT_OK(MakeInheritingFolders(At("ws"))); }

  std::string At(absl::string_view name) const {
    return JoinPath(folders_->base(), name);
  }
  std::string Put(absl::string_view name, absl::string_view content) const {
    EXPECT_OK(WriteNewFile(At(name), content));
    return At(name);
  }
  std::string Content(absl::string_view name) const {
    return ReadFile(At(name), 1 << 20).value_or("(missing)");
  }

  const std::unique_ptr<PrivateFolders> folders_ =
      PrivateFolders::Create("", "", false).value();
};

}  // namespace bailiff::win32

#endif  // BAILIFF_TESTS_WINDOWS_SITE_H_
