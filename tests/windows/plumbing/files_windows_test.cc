#include "base/win32.h"

// After <windows.h>.
#include <aclapi.h>
#include <sddl.h>
#include <winioctl.h>

#include "base/file.h"
#include "base/fs/directory.h"
#include "base/fs/new_file.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/sha256.h"
#include "services/jobs/live/private_files.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

using fs::Directory;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;

// Any user can make one, unlike a symlink.
bool MakeJunction(const std::string& path, const std::string& target) {
  const std::wstring name = win32::Wide(R"(\??\)" + ToWindowsPath(target));
  const auto bytes = static_cast<WORD>(name.size() * sizeof(wchar_t));
  struct {
    DWORD tag;
    WORD length, reserved, target_at, target_bytes, shown_at, shown_bytes;
    wchar_t names[1024];
  } data{
      IO_REPARSE_TAG_MOUNT_POINT,  static_cast<WORD>(bytes + 12), 0, 0, bytes,
      static_cast<WORD>(bytes + 2)};
  name.copy(data.names, name.size());
  EXPECT_OK(MakePrivateDirectories(path));
  const auto folder = win32::Open(path, GENERIC_WRITE);
  DWORD unused = 0;
  return folder.ok() &&
         DeviceIoControl(win32::Raw(*folder), FSCTL_SET_REPARSE_POINT, &data,
                         data.length + 8, nullptr, 0, &unused, nullptr);
}

std::string AccessListOf(const std::string& path) {
  void* descriptor = nullptr;
  wchar_t* text = nullptr;
  GetNamedSecurityInfoW(win32::Wide(ToWindowsPath(path)).c_str(),
                        SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, nullptr,
                        nullptr, nullptr, nullptr, &descriptor);
  ConvertSecurityDescriptorToStringSecurityDescriptorW(
      descriptor, SDDL_REVISION_1, DACL_SECURITY_INFORMATION, &text, nullptr);
  const std::string list = text == nullptr ? "" : win32::Narrow(text);
  LocalFree(text);
  LocalFree(descriptor);
  return list;
}

TEST(Wide, KeepsEveryNameAndReplacesWhatIsNone) {
  EXPECT_EQ(win32::Wide("aé€😀"), L"aé€😀");
  EXPECT_EQ(win32::Narrow(L"aé€😀"), "aé€😀");
  const std::wstring lone = {0xD800, L'a', 0xDC00};
  EXPECT_EQ(win32::Wide(win32::Narrow(lone)), lone);
  // An overlong slash must not become a slash.
  EXPECT_EQ(win32::Wide("\xC0\xAF\xE2\x82"), std::wstring(4, 0xFFFD));
}

TEST(SystemPath, LeavesWindowsNothingToInterpret) {
  EXPECT_EQ(win32::SystemPath("/C:/a/../nul.").value_or(L""),
            LR"(\\?\C:\nul.)");
  EXPECT_EQ(win32::SystemPath("/UNC/h/s/a").value_or(L""), LR"(\\?\UNC\h\s\a)");
  EXPECT_THAT(win32::SystemPath("/C:/a:stream"), FailsWith("colon"));
  EXPECT_THAT(win32::SystemPath(R"(/C:/a\..\..\b)"), FailsWith("backslash"));
  EXPECT_TRUE(absl::IsNotFound(win32::SystemPath("/etc/passwd").status()));
}

TEST(File, HasOneIdentityInAnyCaseAndAtAnyLength) {
  const Scratch scratch;
  const std::string deep =
      absl::StrCat(std::string(200, 'a'), "/", std::string(200, 'b'));
  // Not by `Write`, which asks for a handle's path: Wine gives none so long.
  const std::string path = scratch / deep + "/é.EXE";
  ASSERT_OK(MakePrivateDirectories(scratch / deep));
  ASSERT_OK(
      WriteAll(win32::Open(path, GENERIC_WRITE, CREATE_NEW)->get(), "abc"));
  ASSERT_OK_AND_ASSIGN(const FileInfo info, Stat(path));
  ASSERT_OK_AND_ASSIGN(const FileInfo same, Stat(absl::AsciiStrToUpper(path)));
  EXPECT_EQ(info.id, same.id);
  EXPECT_TRUE(Stat(scratch.Write("a.Cmd", ""))->IsProgram());
  EXPECT_FALSE(Stat(scratch.Write("a.txt", ""))->IsProgram());
  EXPECT_TRUE(IsWithin(absl::AsciiStrToUpper(path), scratch.path()));
  EXPECT_THAT(RealPath(scratch / "ws/../a.txt"),
              IsOkAndHolds(scratch / "a.txt"));
  EXPECT_THAT(ReadFile(path, 2), FailsWith("limit"));
  EXPECT_THAT(ReadFile(scratch / "ws", 9), FailsWith("not a regular file"));
  EXPECT_TRUE(absl::IsNotFound(Stat(path + "/x").status()));
  EXPECT_THAT(*ListDirectory(scratch / deep),
              ElementsAre(Field(&DirectoryEntry::name, "é.EXE")));
  EXPECT_THAT(Sha256OfFile(*OpenRegularFile(path)),
              IsOkAndHolds("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb41"
                           "0ff61f20015ad"));
}

TEST(Folder, MovesWithoutReplacingAndLocksWithoutHiding) {
  const Scratch scratch;
  ASSERT_OK_AND_ASSIGN(const Directory ws, Directory::Open(scratch / "ws"));
  ASSERT_OK_AND_ASSIGN(const Directory to,
                       Directory::Make(scratch / "out/a/b"));
  ASSERT_OK(fs::WriteNewFile(ws, "f", "one", 0600));
  EXPECT_TRUE(absl::IsAlreadyExists(fs::WriteNewFile(ws, "F", "two", 0600)));
  EXPECT_FALSE(fs::WriteNewFile(ws, R"(..\escaped)", "", 0600).ok());
  ASSERT_OK(ws.Rename("f", to, "f", fs::Overwrite::kNo));
  ASSERT_OK(fs::WriteNewFile(ws, "f", "two", 0600));
  EXPECT_TRUE(
      absl::IsAlreadyExists(ws.Rename("f", to, "f", fs::Overwrite::kNo)));
  ASSERT_OK(ws.Rename("f", ws, "g", fs::Overwrite::kNo));
  ASSERT_OK_AND_ASSIGN(fs::File lock, ws.OpenFile("g", fs::Access::kReadWrite));
  EXPECT_TRUE(lock.TryLock());
  EXPECT_FALSE(ws.OpenFile("g", fs::Access::kReadWrite)->TryLock());
  EXPECT_EQ(scratch.Read("ws/g") + scratch.Read("out/a/b/f"), "twoone");
  EXPECT_THAT(
      fs::ListFolder(scratch / "ws")->entries,
      ElementsAre(Field(&fs::ListedEntry::inode, lock.Inspect()->id.inode)));
  lock = {};
  EXPECT_OK(ws.Remove("g", FileType::kRegular));
  EXPECT_FALSE(scratch.Exists("ws/g"));
}

TEST(Folder, FollowsNoJunction) {
  const Scratch scratch;
  const std::string link = scratch / "ws/link";
  if (!MakeJunction(link, scratch / "out")) {
    GTEST_SKIP() << "this system makes no junctions";
  }
  EXPECT_EQ(StatNoFollow(link)->type, FileType::kSymlink);
  EXPECT_THAT(ReadLink(link), IsOkAndHolds(scratch / "out"));
  EXPECT_THAT(RealPath(link), IsOkAndHolds(scratch / "out"));
  EXPECT_FALSE(Directory::Open(link).ok());
  EXPECT_FALSE(Directory::Open(scratch / "ws")->MakeBeneath("link/made").ok());
  EXPECT_FALSE(scratch.Exists("out/made"));
  EXPECT_TRUE(absl::IsNotFound(fs::ListFolder(link).status()));
  scratch.Write("out/canary", "");
  EXPECT_OK(fs::RemoveTree(scratch / "ws"));
  EXPECT_TRUE(scratch.Exists("out/canary"));
}

TEST(State, IsUnderLocalAppDataAndClosedToOthers) {
  const Scratch scratch;
  const Host host{{{"LOCALAPPDATA", ToWindowsPath(scratch / "home")}}, "/C:/h"};
  const std::string state = host.StateDirectory();
  ASSERT_EQ(state, scratch / "home/bailiff");
  SECURITY_ATTRIBUTES everyone{sizeof everyone};
  ASSERT_TRUE(ConvertStringSecurityDescriptorToSecurityDescriptorW(
      L"D:(A;OICI;FA;;;WD)", SDDL_REVISION_1, &everyone.lpSecurityDescriptor,
      nullptr));
  ASSERT_TRUE(CreateDirectoryW(win32::SystemPath(state)->c_str(), &everyone));
  LocalFree(everyone.lpSecurityDescriptor);
  ASSERT_THAT(AccessListOf(state), HasSubstr(";WD)"));
  ASSERT_OK(jobs::EnsurePrivateFolder(state));
  ASSERT_OK(MakePrivateDirectories(state + "/new"));
  for (const std::string& folder : {state, state + "/new"}) {
    EXPECT_THAT(AccessListOf(folder), HasSubstr("(A;"));
    EXPECT_THAT(AccessListOf(folder), Not(HasSubstr(";WD)")));
  }
}

TEST(State, AReplacedFileHoldsOnlyItsNewContent) {
  const Scratch scratch;
  const std::string path = scratch.Write("out/status", "old");
  const std::string draft = scratch.Write("out/draft", "a longer reserve");
  ASSERT_OK(jobs::ReplaceFile(path, draft, "new", {.durable = true}));
  EXPECT_EQ(scratch.Read("out/status"), "new");
  EXPECT_THAT(jobs::ReadRange(path, 1, 2), IsOkAndHolds("ew"));
  EXPECT_THAT(jobs::ReadRange(path, 1, 3), FailsWith("cut short"));
  EXPECT_OK(fs::RemoveTree(scratch / "out"));
  EXPECT_FALSE(scratch.Exists("out"));
}

}  // namespace
}  // namespace bailiff
