#include "testing/workspace.h"

#include <cstdlib>
#include <utility>

#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "gtest/gtest.h"

namespace bailiff {
namespace {

constexpr size_t kLargestTestFile = size_t{1} << 30;

TemporaryFolder FolderOrAbort(const std::string& parent) {
  constexpr char kPrefix[] = "bailiff-test-";
  absl::StatusOr<TemporaryFolder> folder =
      parent.empty() ? TemporaryFolder::Create(Host::Current(), kPrefix)
                     : TemporaryFolder::Create(parent, kPrefix);
  if (folder.ok()) return *std::move(folder);
  ADD_FAILURE() << folder.status();
  std::abort();
}

}  // namespace

TemporaryWorkspace::TemporaryWorkspace(const std::string& parent)
    : folder_(FolderOrAbort(parent)) {
  for (const char* name : {"ws", "out"}) {
    EXPECT_EQ(MakePrivateDirectories(*this / name), absl::OkStatus());
  }
  Write("home/.gitconfig",
        "[user]\nname = Test\nemail = test@example.com\n"
        "[init]\ndefaultBranch = main\n");
}

std::string TemporaryWorkspace::operator/(absl::string_view name) const {
  return JoinPath(path(), name);
}

std::string TemporaryWorkspace::workspace() const {
  return PathForUser(*this / "ws");
}

std::string TemporaryWorkspace::Write(absl::string_view name,
                                      absl::string_view content,
                                      int mode) const {
  EXPECT_EQ(folder_.Write(name, content, mode), absl::OkStatus());
  return *this / name;
}

std::string TemporaryWorkspace::Read(absl::string_view name) const {
  return ReadFile(*this / name, kLargestTestFile).value_or("");
}

bool TemporaryWorkspace::Exists(absl::string_view name) const {
  return StatNoFollow(*this / name).ok();
}

Host TemporaryWorkspace::MakeHost() const {
  const std::string home = *this / "home";
  if (kThisPlatform.has_unix_folders) {
    return {.environment = {{"HOME", home},
                            {"LANG", "C.UTF-8"},
                            {"PATH", "/usr/local/bin:/usr/bin:/bin"}},
            .home = home};
  }
  const std::string windows = Host::Current().Variable("SYSTEMROOT");
  return {.environment = {{"USERPROFILE", PathForUser(home)},
                          {"SYSTEMROOT", windows},
                          {"PATH", windows + "\\system32"},
                          {"PATHEXT", ".COM;.EXE;.BAT;.CMD"}},
          .home = home};
}

}  // namespace bailiff
