#include <fcntl.h>
#include <linux/limits.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>

#include "tests/broker/caller/caller.h"
#include "tests/broker/caller/system_call.h"

namespace bailiff::caller {
namespace {

#define TRY(name, ...) \
  Print(#name "(" #__VA_ARGS__ ")", Said(SYSTEM_CALL(name, __VA_ARGS__)))

constexpr int kClosed = 99;

std::string ModeAt(const char* path) {
  struct stat info{};
  return lstat(path, &info) < 0 ? Said(-1) : std::to_string(info.st_mode);
}

void TryBadAddresses(int file) {
  const size_t size = getpagesize();
  char* page =
      static_cast<char*>(mmap(nullptr, 2 * size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char* bad = page + size;
  mprotect(bad, size, PROT_NONE);
  std::memcpy(bad - 2, "f", 2);
  TRY(open, bad - 2, O_RDONLY);
  bad[-1] = 'f';
  TRY(open, bad - 2, O_RDONLY);
  for (const char* address : {bad, static_cast<char*>(nullptr)}) {
    TRY(open, address, O_RDONLY);
    TRY(open, address, O_WRONLY | O_CREAT, 0600);
    TRY(mkdir, address, 0700);
    TRY(mknod, address, S_IFIFO, 0);
    TRY(symlink, address, "new");
    TRY(symlink, "f", address);
    TRY(link, address, "new");
    TRY(link, "f", address);
    TRY(rename, address, "new");
    TRY(rename, "f", address);
    TRY(unlink, address);
    TRY(truncate, address, 0L);
    TRY(chmod, address, 0600);
    TRY(chown, address, -1, -1);
    TRY(utimes, address, nullptr);
    TRY(utimes, "f", address);
    TRY(utimensat, AT_FDCWD, address, nullptr, 0);
    TRY(utimensat, file, address, nullptr, 0);
    TRY(setxattr, "f", address, "", 0L, 0);
    TRY(setxattr, "f", "user.a", address, 1L, 0);
    TRY(setxattr, "f", "user.a", address, 0L, 0);
    TRY(removexattr, "f", address);
    if (!makes_unix_sockets) continue;
    TRY(bind, socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), address, 20);
  }
}

// On arm64 the top byte of an address is a tag, which allocators may set. On
// x86-64 it makes the address bad.
void TryTaggedAddresses() {
  prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0);
  const auto tagged = [](const void* address) {
    return reinterpret_cast<uint64_t>(address) | uint64_t{0x2a} << 56;
  };
  const timespec times[] = {{1, 0}, {2, 0}};
  TRY(open, tagged("tagged"), O_WRONLY | O_CREAT, 0600);
  TRY(rename, tagged("tagged"), tagged("tagged-too"));
  TRY(utimensat, AT_FDCWD, "tagged-too", tagged(times), 0);
  TRY(setxattr, "tagged-too", tagged("user.a"), tagged("v"), 1L, 0);
}

void TryLongNames() {
  for (const size_t size : {NAME_MAX, NAME_MAX + 1, PATH_MAX - 1, PATH_MAX}) {
    const std::string name(size, 'n');
    const std::string path = "." + std::string(size - 2, '/') + "f";
    const std::string attribute = "user." + name.substr(5);
    TRY(open, name.c_str(), O_WRONLY | O_CREAT, 0600);
    TRY(rename, name.c_str(), name.c_str());
    TRY(unlink, name.c_str());
    TRY(open, path.c_str(), O_RDWR);
    TRY(link, path.c_str(), "twin");
    TRY(unlink, "twin");
    TRY(symlink, name.c_str(), "long");
    TRY(open, "long", O_RDONLY);
    TRY(unlink, "long");
    TRY(setxattr, "f", attribute.c_str(), "", 0L, 0);
  }
  const std::string value(XATTR_SIZE_MAX + 1, 'v');
  TRY(setxattr, "f", "user.a", value.data(), value.size(), 0);
  TRY(symlink, "f", "chain0");
  for (int i = 1; i <= 40; ++i) {
    SYSTEM_CALL(symlink, ("chain" + std::to_string(i - 1)).c_str(),
                ("chain" + std::to_string(i)).c_str());
  }
  for (int round = 0; round < 2; ++round) {
    TRY(open, "chain39", O_WRONLY | O_CREAT, 0600);
    TRY(open, "chain40", O_WRONLY | O_CREAT, 0600);
    TRY(rename, "f", "aside");
  }
  TRY(mknod, "f", 0644, 0);
}

void TryBadValues(int file) {
  const timespec omitted[] = {{0, UTIME_OMIT}, {0, UTIME_OMIT}};
  const timespec too_many[] = {{0, 1'000'000'000}, {}};
  const timeval negative[] = {{0, -1}, {}};
  TRY(open, "f", O_ACCMODE);
  TRY(open, "f", O_RDONLY | 1 << 30);
  TRY(open, ".", O_TMPFILE | O_RDONLY, 0600);
  TRY(open, "missing", O_TMPFILE | O_RDONLY, 0600);
  TRY(open, ".", (O_TMPFILE & ~O_DIRECTORY) | O_RDWR, 0600);
  TRY(open, "f", (O_TMPFILE & ~O_DIRECTORY) | O_RDWR, 0600);
  TRY(open, "f", O_DIRECTORY | O_RDWR);
  TRY(open, "d", O_DIRECTORY | O_TRUNC);
  TRY(openat, kClosed, "f", O_RDONLY);
  TRY(openat, -1, "/dev/null", O_RDONLY);
  TRY(openat, int64_t{1} << 32 | static_cast<uint32_t>(AT_FDCWD), "f", O_RDWR);
  for (const char* path : {"new", "f", "missing/new"}) {
    TRY(mknod, path, S_IFDIR | 0700, 0);
    TRY(mknod, path, S_IFLNK | 0700, 0);
    TRY(mknod, path, S_IFCHR | 0600, makedev(1, 3));
  }
  TRY(symlink, "", "new");
  TRY(linkat, AT_FDCWD, "f", AT_FDCWD, "new", 1);
  TRY(renameat2, AT_FDCWD, "f", AT_FDCWD, "new", 1 << 9);
  TRY(renameat2, AT_FDCWD, "f", AT_FDCWD, "d",
      RENAME_EXCHANGE | RENAME_NOREPLACE);
  TRY(unlinkat, AT_FDCWD, "f", 1);
  TRY(truncate, "f", -1L);
  TRY(fchmod, AT_FDCWD, 0700);
  TRY(fchownat, AT_FDCWD, "f", -1, -1, 1);
  TRY(utimensat, AT_FDCWD, "missing", omitted, 0);
  TRY(utimensat, AT_FDCWD, "f", too_many, 0);
  TRY(utimensat, file, nullptr, nullptr, AT_SYMLINK_NOFOLLOW);
  TRY(utimensat, -1, nullptr, nullptr, 0);
  TRY(utimes, "f", negative);
  TRY(setxattr, "f", "", "", 0L, 0);
  TRY(setxattr, "f", "user.a", "", 0L, 4);
  TRY(setxattr, "f", "unknown.a", "", 0L, 0);
  TRY(setxattr, "f", "trusted.a", "", 0L, 0);
  TRY(mkdir, "/", 0700);
  TRY(open, "/", O_WRONLY | O_CREAT, 0600);
  TRY(open, "/", O_WRONLY | O_CREAT | O_EXCL, 0600);
}

void TryFilesWithoutNames() {
  int ends[2], pair[2];
  TRY(pipe2, ends, 0);
  TRY(socketpair, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair);
  const int memory = memfd_create("m", MFD_CLOEXEC);
  const int gone = open("gone", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  TRY(unlink, "gone");
  for (const int file : {ends[0], ends[1], memory, gone, pair[0]}) {
    TRY(open, OwnLink(file).c_str(), O_RDONLY);
    TRY(open, OwnLink(file).c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    TRY(open, OwnLink(file).c_str(), O_RDONLY | O_NOFOLLOW);
    TRY(truncate, OwnLink(file).c_str(), 1L);
    TRY(fchmod, file, 0600);
    TRY(linkat, AT_FDCWD, OwnLink(file).c_str(), AT_FDCWD, "back",
        AT_SYMLINK_FOLLOW);
  }
  TRY(open, "/dev/null", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  TRY(open, "/dev/null", O_RDONLY | O_TRUNC);
  TRY(open, "/dev/null", O_WRONLY | O_CREAT | O_EXCL, 0600);
  TRY(mkdir, "x (deleted)", 0700);
  TRY(mkdir, "x (deleted)/y (deleted)", 0700);
  TRY(chmod, "x (deleted)/y (deleted)", 0750);
}

void TryShutFolder() {
  TRY(mkdir, "shut", 0600);
  TRY(symlink, "f", "shut/link");
  TRY(rename, "d", "shut/d");
  TRY(rename, "missing", "shut/d");
  TRY(link, "d", "shut/d");
  TRY(open, "shut/config", O_WRONLY | O_CREAT | O_EXCL, 0600);
  TRY(open, "/proc/self/cwd/shut/", O_RDONLY);
  TRY(open, "/proc/self/cwd/shut/.", O_RDONLY);
  TRY(rmdir, "shut");
}

void TryLimits() {
  signal(SIGXFSZ, SIG_IGN);
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{4096, before.rlim_max};
  // The output may go to a file.
  std::fflush(stdout);
  setrlimit(RLIMIT_FSIZE, &small);
  TRY(truncate, "f", 4096L);
  TRY(truncate, "f", 4097L);
  setrlimit(RLIMIT_FSIZE, &before);
  const rlimit streams{3, 3};
  setrlimit(RLIMIT_NOFILE, &streams);
  TRY(open, "f", O_WRONLY | O_TRUNC);
  TRY(open, "unmade", O_WRONLY | O_CREAT | O_EXCL, 0600);
  TRY(open, "f", O_RDONLY);
}

void TryFromThread() {
  std::thread([] {
    TRY(open, "/proc/thread-self/stat", O_RDONLY);
    TRY(open, "/proc/self/maps", O_RDONLY);
    TRY(mkdir, "/proc/self/cwd/by-thread", 0777);
    Print("by-thread", ModeAt("by-thread"));
  }).join();
}

#undef TRY

}  // namespace

void MakeOddCalls() {
  umask(027);
  mkdir("d", 0777);
  const int file = open("f", O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  Print("f", ModeAt("f"));
  TryBadAddresses(file);
  TryTaggedAddresses();
  TryLongNames();
  TryBadValues(file);
  TryFilesWithoutNames();
  TryShutFolder();
  TryFromThread();
  TryLimits();
}

}  // namespace bailiff::caller
