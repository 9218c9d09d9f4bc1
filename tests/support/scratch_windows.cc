#include <random>

#include "base/file.h"
#include "base/path.h"
#include "base/win32.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

std::string UsersTempFolder() {
  wchar_t path[MAX_PATH + 1] = {};
  GetTempPathW(std::size(path), path);
  return *FromWindowsPath(win32::Narrow(path));
}

void RemoveTree(const std::string& path) {
  if (StatNoFollow(path).value_or(FileInfo()).type == FileType::kDirectory) {
    for (const DirectoryEntry& entry :
         ListDirectory(path).value_or(std::vector<DirectoryEntry>())) {
      RemoveTree(JoinPath(path, entry.name));
    }
  }
  const std::wstring name = win32::SystemPath(path).value_or(L"");
  SetFileAttributesW(name.c_str(), FILE_ATTRIBUTE_NORMAL);
  if (!DeleteFileW(name.c_str())) RemoveDirectoryW(name.c_str());
}

}  // namespace

Scratch::Scratch(const std::string& parent)
    : path_(absl::StrCat(
          *RealPath(Stat(parent).ok() ? parent : UsersTempFolder()),
          "/bailiff-test-", absl::Hex(std::random_device()()))) {
  for (const char* name : {"ws", "home", "out"}) {
    EXPECT_OK(MakePrivateDirectories(*this / name));
  }
}

Scratch::~Scratch() { RemoveTree(path_); }

std::string Scratch::Write(absl::string_view name, absl::string_view content,
                           int) const {
  const std::string path = *this / name;
  EXPECT_OK(MakePrivateDirectories(std::string(DirName(path))));
  const auto file = win32::Open(path, GENERIC_WRITE, CREATE_ALWAYS);
  EXPECT_OK(file.ok() ? WriteAll(file->get(), content) : file.status());
  return path;
}

Host Scratch::MakeHost() const {
  const std::string windows = Host::Current().Variable("SYSTEMROOT");
  return {.environment = {{"USERPROFILE", ToWindowsPath(*this / "home")},
                          {"SYSTEMROOT", windows},
                          {"PATH", windows + "\\system32"},
                          {"PATHEXT", ".COM;.EXE;.BAT;.CMD"}},
          .home = *this / "home"};
}

}  // namespace bailiff
