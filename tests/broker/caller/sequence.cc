// Generated sequences of calls on a few names, so that they often collide.

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

#include "tests/broker/caller/caller.h"
#include "tests/broker/caller/system_call.h"

namespace bailiff::caller {
namespace {

constexpr int kCallsInSequence = 60;
// What is opened is kept at one of these numbers.
constexpr int kFirstSlot = 100;
constexpr int kSlots = 3;
constexpr int kSearchable = S_IRUSR | S_IXUSR;
// Only a time that a call has set is earlier.
constexpr time_t kLongAgo = 1000;

std::string Octal(unsigned number) {
  std::ostringstream text;
  text << '0' << std::oct << number;
  return text.str();
}

std::string LinkAt(int folder, const std::string& name) {
  char text[PATH_MAX];
  const ssize_t size = readlinkat(folder, name.c_str(), text, sizeof text);
  return {text, size > 0 ? static_cast<size_t>(size) : 0};
}

std::string Described(const struct stat& info) {
  std::string text = Octal(info.st_mode);
  if (S_ISREG(info.st_mode)) {
    text += " links " + std::to_string(info.st_nlink) + " size " +
            std::to_string(info.st_size);
  }
  if (info.st_mtime < kLongAgo) {
    text += " time " + std::to_string(info.st_mtime) + "." +
            std::to_string(info.st_mtim.tv_nsec);
  }
  return text;
}

bool HasShutFolder(const std::filesystem::path& path) {
  struct stat info{};
  if (lstat(path.c_str(), &info) < 0 || !S_ISDIR(info.st_mode)) return false;
  if ((info.st_mode & kSearchable) != kSearchable) return true;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    if (HasShutFolder(entry.path())) return true;
  }
  return false;
}

class Sequence {
 public:
  Sequence(int seed, bool watched, bool links = true)
      : random_(seed),
        watched_(watched),
        links_(links),
        top_(std::filesystem::current_path()),
        names_(watched ? std::vector<std::string>{"hooks", "config", "HEADER",
                                                  "a.envy", "x"}
                       : std::vector<std::string>{"d", "f", "a", "b", "c"}) {
    stat(".", &top_info_);
    umask(022);
    mkdir(names_[0].c_str(), 0777);
    mknod(names_[1].c_str(), 0666, 0);
  }

  void MakeCall() {
    constexpr void (Sequence::* kCalls[])() = {
        &Sequence::Open,     &Sequence::Open,         &Sequence::Open,
        &Sequence::Open,     &Sequence::OpenUnnamed,  &Sequence::MakeFolder,
        &Sequence::MakeNode, &Sequence::MakeFolder,   &Sequence::Bind,
        &Sequence::Symlink,  &Sequence::Symlink,      &Sequence::Link,
        &Sequence::Rename,   &Sequence::Rename,       &Sequence::Remove,
        &Sequence::Truncate, &Sequence::SetMode,      &Sequence::SetOwner,
        &Sequence::SetTimes, &Sequence::SetAttribute, &Sequence::ChangeProcess};
    line_.clear();
    (this->*kCalls[Below(std::size(kCalls))])();
    // The host refuses a watched file that has lost its name: it may have been
    // hidden.
    for (int slot = kFirstSlot; watched_ && slot < kFirstSlot + kSlots;
         ++slot) {
      if (LinkAt(AT_FDCWD, OwnLink(slot)).ends_with(" (deleted)")) close(slot);
    }
  }

  // Opens up what it has printed, to look inside.
  void List(const std::string& path) const {
    const std::string full = top_ + path;
    struct stat info{};
    lstat(full.c_str(), &info);
    std::string text = Described(info) + " " + Shown(LinkAt(AT_FDCWD, full));
    if (!S_ISLNK(info.st_mode)) chmod(full.c_str(), info.st_mode | S_IRWXU);
    char bytes[64];
    for (const char* name : {"user.a", "user.b"}) {
      const ssize_t size = lgetxattr(full.c_str(), name, bytes, sizeof bytes);
      if (size >= 0) text += name + ("=" + std::string(bytes, size));
    }
    Print("tree " + path, text);
    if (!S_ISDIR(info.st_mode)) return;
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(full)) {
      names.insert(entry.path().filename());
    }
    for (const std::string& name : names) List(path + "/" + name);
  }

 private:
  struct Path {
    int folder = AT_FDCWD;
    std::string text;

    const char* c_str() const { return text.c_str(); }
  };

  size_t Below(size_t bound) { return random_() % bound; }
  bool OneIn(size_t times) { return Below(times) == 0; }
  template <typename T>
  T OneOf(std::initializer_list<T> values) {
    return values.begin()[Below(values.size())];
  }
  // These put what they choose in the line that is printed.
  int Noted(int number) {
    line_ += " " + Octal(number);
    return number;
  }
  int Slot() { return Noted(kFirstSlot + static_cast<int>(Below(kSlots))); }
  int Mode() {
    return Noted(OneOf({0777, 0777, 0755, 0700, 0666, 0751, 01777, 02775, 0555,
                        0444, 0311, 0}) |
                 (watched_ ? kSearchable : 0));
  }

  // The host refuses what it is asked about and cannot see. That is any call on
  // a watched name, and any that makes or moves more than a regular file.
  bool IsBlindTo(const Path& moved) const {
    struct stat info{};
    fstatat(moved.folder, moved.c_str(), &info, AT_SYMLINK_NOFOLLOW);
    return !S_ISREG(info.st_mode) && HasShutFolder(top_);
  }

  std::string Shown(std::string text) const {
    const size_t top = text.find(top_);
    if (top != std::string::npos) text.replace(top, top_.size(), "TOP");
    return text.size() > NAME_MAX ? text.substr(0, 40) + "..." : text;
  }

  // A link in /proc is no file of the workspace's, so a text ends in one only
  // if that is followed.
  std::string AnyText(bool followed) {
    const std::string slot = std::to_string(kFirstSlot + Below(kSlots));
    std::string text;
    if (OneIn(5)) {
      text = OneOf<std::string>({top_, top_, "/proc/self/cwd",
                                 "/proc/self/root" + top_,
                                 "/proc/self/fd/" + slot, "/dev/fd/" + slot,
                                 "/proc/thread-self/fd/" + slot});
      if (followed && OneIn(3)) return text;
      text += '/';
    }
    for (int left = OneOf({1, 1, 1, 1, 1, 2, 2, 3}); left > 0; --left) {
      text += OneIn(12)              ? OneOf({".", ".."})
              : OneIn(90)            ? std::string(NAME_MAX + 1, 'n')
              : left > 1 && OneIn(2) ? names_[0]
                                     : names_[Below(names_.size())];
      if (left > 1 || OneIn(12)) text += OneIn(8) ? "//" : "/";
    }
    return text;
  }

  // The control is not confined, so no path may lead above the top. This goes
  // to where the text ends, or to nowhere.
  bool LeadsOut(int& at, std::string text, int& links) const {
    const auto go = [&](const std::string& name) {
      const int next = openat(at, name.c_str(), O_PATH | O_CLOEXEC);
      close(std::exchange(at, next));
    };
    for (const std::string& start :
         {top_, "/proc/self/root" + top_, std::string("/proc/self/cwd"),
          std::string("/proc/self/fd/"), std::string("/dev/fd/"),
          std::string("/proc/thread-self/fd/")}) {
      if (!text.starts_with(start)) continue;
      const size_t end = std::min(text.find('/', start.size()), text.size());
      go(text.substr(0, end));
      text.erase(0, end);
      break;
    }
    std::istringstream names(text);
    for (std::string name; at >= 0 && std::getline(names, name, '/');) {
      struct stat here{};
      fstat(at, &here);
      if (name == ".." && here.st_ino == top_info_.st_ino) return true;
      if (name.empty()) continue;
      const std::string link = LinkAt(at, name);
      if (link.empty() || ++links > 50) {
        go(name);
      } else if (LeadsOut(at, link, links)) {
        return true;
      }
    }
    return false;
  }

  // `at` says whether the call takes a folder.
  Path AnyPath(bool at, int flags = AT_SYMLINK_NOFOLLOW) {
    const bool may_be_empty = flags == AT_EMPTY_PATH;
    Path path;
    if (at && (may_be_empty || OneIn(2))) path.folder = Slot();
    for (bool out = !may_be_empty || OneIn(3); out;) {
      path.text = OneIn(100) ? "" : AnyText(flags != AT_SYMLINK_NOFOLLOW);
      int place = path.folder == AT_FDCWD
                      ? open("/proc/self/cwd", O_PATH | O_CLOEXEC)
                      : fcntl(path.folder, F_DUPFD_CLOEXEC, 0);
      int links = 0;
      out = LeadsOut(place, path.text, links);
      close(place);
    }
    line_ += " '" + Shown(path.text) + "'";
    return path;
  }

  int Printed(const char* name, int64_t result) {
    Print(name + line_, Said(result));
    return static_cast<int>(result);
  }
#define CALL(name, ...) Printed(#name, SYSTEM_CALL(name, __VA_ARGS__))

  int Keep(int file) {
    if (file < 0) return -1;
    const int slot = Slot();
    const bool writes = write(file, "text", 4) == 4;
    struct stat info{};
    fstat(file, &info);
    // The broker opens a file that it has found, and so follows a link to it.
    const int flags = fcntl(file, F_GETFL) & ~O_NOFOLLOW;
    Print("  kept at " + Octal(slot),
          "number " + std::to_string(file) + " flags " + Octal(flags) + " " +
              Octal(fcntl(file, F_GETFD)) + (writes ? " written " : " ") +
              Described(info));
    dup2(file, slot);
    close(file);
    return slot;
  }

  void Open() {
    const bool at = OneIn(2);
    const Path path = AnyPath(at, 0);
    int flags = OneOf({O_RDONLY, O_RDONLY, O_WRONLY, O_RDWR});
    if (OneIn(2)) flags |= O_CREAT;
    for (const int flag : {O_EXCL, O_TRUNC, O_APPEND, O_NOFOLLOW, O_CLOEXEC,
                           O_NONBLOCK, O_NOATIME, O_DSYNC}) {
      if (OneIn(6)) flags |= flag;
    }
    // Kernels differ over O_DIRECTORY with O_CREAT.
    if (OneIn(5)) flags = (flags & O_NOFOLLOW) | O_DIRECTORY;
    // Not for a link in /proc itself.
    if (OneIn(10) && !path.text.starts_with('/')) flags |= O_PATH;
    struct stat info{};
    fstatat(path.folder, path.c_str(), &info, 0);
    if (S_ISFIFO(info.st_mode)) flags |= O_NONBLOCK;
    const int mode = Mode();
    if (!at && !S_ISFIFO(info.st_mode) && OneIn(8)) {
      Keep(CALL(creat, path.c_str(), mode));
    } else {
      Noted(flags);
      Keep(at ? CALL(openat, path.folder, path.c_str(), flags, mode)
              : CALL(open, path.c_str(), flags, mode));
    }
  }

  void OpenUnnamed() {
    const Path folder = OneIn(2) ? Path{.text = "."} : AnyPath(true);
    const int flags = Noted(O_TMPFILE | OneOf({O_WRONLY, O_RDWR}) |
                            OneOf({0, 0, 0, O_EXCL, O_NOFOLLOW, O_APPEND}));
    const int slot =
        Keep(CALL(openat, folder.folder, folder.c_str(), flags, Mode()));
    if (slot < 0) return;
    CALL(fchmod, slot, Mode());
    line_ = " what was kept,";
    const Path to = AnyPath(true);
    CALL(linkat, AT_FDCWD, OwnLink(slot).c_str(), to.folder, to.c_str(),
         AT_SYMLINK_FOLLOW);
  }

  void MakeFolder() {
    const bool at = OneIn(2);
    const Path path = AnyPath(at);
    at ? CALL(mkdirat, path.folder, path.c_str(), Mode())
       : CALL(mkdir, path.c_str(), Mode());
  }

  void MakeNode() {
    const bool at = OneIn(2);
    const Path path = AnyPath(at);
    const int type = Noted(OneOf({S_IFIFO, S_IFIFO, S_IFREG, S_IFSOCK, 0}));
    at ? CALL(mknodat, path.folder, path.c_str(), type | Mode(), 0)
       : CALL(mknod, path.c_str(), type | Mode(), 0);
  }

  void Bind() {
    const Path path = AnyPath(false);
    sockaddr_un address{.sun_family = AF_UNIX};
    if (path.text.empty() || path.text.size() >= sizeof address.sun_path ||
        !makes_unix_sockets) {
      return;
    }
    path.text.copy(address.sun_path, path.text.size());
    const int end = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    CALL(bind, end, &address, sizeof address);
    close(end);
  }

  void Symlink() {
    if (HasShutFolder(top_)) return;
    const std::string text =
        OneIn(2) ? names_[Below(names_.size())] : AnyText(true);
    line_ += " '" + Shown(text) + "'";
    const bool at = OneIn(2);
    const Path path = AnyPath(at);
    at ? CALL(symlinkat, text.c_str(), path.folder, path.c_str())
       : CALL(symlink, text.c_str(), path.c_str());
  }

  void Link() {
    if (!links_) return;
    const bool at = OneIn(2);
    const bool follows = at && OneIn(2);
    const Path from = AnyPath(at, follows ? 0 : AT_SYMLINK_NOFOLLOW);
    const Path to = AnyPath(at);
    if (IsBlindTo(from)) return;
    at ? CALL(linkat, from.folder, from.c_str(), to.folder, to.c_str(),
              Noted(follows ? AT_SYMLINK_FOLLOW : 0))
       : CALL(link, from.c_str(), to.c_str());
  }

  void Rename() {
    const bool at = !OneIn(3);
    const Path from = AnyPath(at);
    const Path to = AnyPath(at);
    if (IsBlindTo(from)) return;
    if (!at) {
      CALL(rename, from.c_str(), to.c_str());
    } else if (OneIn(4) || HasShutFolder(top_)) {
      CALL(renameat, from.folder, from.c_str(), to.folder, to.c_str());
    } else {
      CALL(renameat2, from.folder, from.c_str(), to.folder, to.c_str(),
           Noted(OneOf({0, RENAME_NOREPLACE, RENAME_EXCHANGE})));
    }
  }

  void Remove() {
    const bool at = OneIn(2);
    const Path path = AnyPath(at);
    at         ? CALL(unlinkat, path.folder, path.c_str(),
                      Noted(OneOf({0, AT_REMOVEDIR})))
    : OneIn(2) ? CALL(unlink, path.c_str())
               : CALL(rmdir, path.c_str());
  }

  void Truncate() {
    const Path path = AnyPath(false, 0);
    CALL(truncate, path.c_str(), int64_t{Noted(OneOf({0, 2, 9}))});
  }

  void SetMode() {
    const int mode = Mode();
    if (OneIn(3)) return void(CALL(fchmod, Slot(), mode));
    const bool at = OneIn(2);
    const Path path = AnyPath(at, 0);
    at ? CALL(fchmodat, path.folder, path.c_str(), mode)
       : CALL(chmod, path.c_str(), mode);
  }

  void SetOwner() {
    constexpr uid_t kStranger = 4242;
    const auto user = OneOf<uid_t>({getuid(), getuid(), -1U, kStranger});
    const auto group = OneOf<gid_t>({getgid(), -1U});
    line_ += user == kStranger ? " stranger" : user == -1U ? " -1" : " own";
    if (OneIn(4)) return void(CALL(fchown, Slot(), user, group));
    const bool at = OneIn(2);
    const int flags = at ? OneOf({0, AT_SYMLINK_NOFOLLOW, AT_EMPTY_PATH}) : 0;
    const Path path = AnyPath(at, at ? flags : AT_SYMLINK_NOFOLLOW);
    at ? CALL(fchownat, path.folder, path.c_str(), user, group, Noted(flags))
    : OneIn(2) ? CALL(chown, path.c_str(), user, group)
               : CALL(lchown, path.c_str(), user, group);
  }

  void SetTimes() {
    const time_t time = Noted(static_cast<int>(Below(kLongAgo)));
    const timespec nano[] = {
        {time, 1}, {time, OneOf<int64_t>({2, 2, UTIME_NOW, UTIME_OMIT})}};
    const timeval micro[] = {{time, 3}, {time, 4}};
    const utimbuf whole{time, time};
    const bool now = OneIn(5);
    if (OneIn(5)) return void(CALL(utimensat, Slot(), nullptr, nano, 0));
    const bool at = !OneIn(3);
    const int flags =
        at ? OneOf({0, 0, AT_SYMLINK_NOFOLLOW, AT_EMPTY_PATH}) : 0;
    const Path path = AnyPath(at, flags);
    if (!at) {
      OneIn(2) ? CALL(utime, path.c_str(), now ? nullptr : &whole)
               : CALL(utimes, path.c_str(), now ? nullptr : micro);
    } else if (flags == 0 && OneIn(2)) {
      CALL(futimesat, path.folder, path.c_str(), now ? nullptr : micro);
    } else {
      CALL(utimensat, path.folder, path.c_str(), now ? nullptr : nano,
           Noted(flags));
    }
  }

  void SetAttribute() {
    const char* name = OneOf({"user.a", "user.a", "user.b"});
    const int flags = Noted(OneOf<int>({0, 0, XATTR_CREATE, XATTR_REPLACE}));
    const size_t size = Below(4);
    const bool removes = OneIn(3);
    if (OneIn(3)) {
      removes ? CALL(fremovexattr, Slot(), name)
              : CALL(fsetxattr, Slot(), name, "abc", size, flags);
    } else if (const Path path = AnyPath(false); OneIn(2)) {
      removes ? CALL(removexattr, path.c_str(), name)
              : CALL(setxattr, path.c_str(), name, "abc", size, flags);
    } else {
      removes ? CALL(lremovexattr, path.c_str(), name)
              : CALL(lsetxattr, path.c_str(), name, "abc", size, flags);
    }
  }

  void ChangeProcess() {
    if (OneIn(2)) {
      CALL(umask, Noted(OneOf({0, 022, 027, 077, 0222})));
    } else if (OneIn(2)) {
      CALL(chdir, AnyPath(false).c_str());
    } else {
      CALL(close, Slot());
    }
  }
#undef CALL

  std::mt19937 random_;
  const bool watched_;
  const bool links_;
  const std::string top_;
  struct stat top_info_{};
  const std::vector<std::string> names_;
  std::string line_;
};

}  // namespace

void MakeSequences(int first_seed, int count, bool watched) {
  // A write may find that a FIFO's reader has gone.
  signal(SIGPIPE, SIG_IGN);
  const std::string start = std::filesystem::current_path();
  for (int seed = first_seed; seed < first_seed + count; ++seed) {
    const std::string folder = start + "/" + std::to_string(seed);
    umask(022);
    if (mkdir(folder.c_str(), 0755) < 0 || chdir(folder.c_str()) < 0) {
      std::abort();
    }
    std::printf("seed %d\n", seed);
    Sequence sequence(seed, watched);
    for (int i = 0; i < kCallsInSequence; ++i) sequence.MakeCall();
    sequence.List("");
    for (int i = 0; i < kSlots; ++i) close(kFirstSlot + i);
  }
}

void MakeRound(int round, int first_seed, int count, const std::string& names) {
  constexpr int kSeedsInRound = 1'000'000;
  signal(SIGPIPE, SIG_IGN);
  const std::string start = std::filesystem::current_path();
  for (int seed = first_seed; seed < first_seed + count; ++seed) {
    const std::string folder = start + "/" + std::to_string(seed);
    umask(022);
    mkdir(folder.c_str(), 0755);
    if (chmod(folder.c_str(), 0755) < 0 || chdir(folder.c_str()) < 0)
      std::abort();
    Sequence sequence(seed + round * kSeedsInRound, names == "watched",
                      names != "unlinked");
    for (int i = 0; i < kCallsInSequence; ++i) sequence.MakeCall();
    for (int i = 0; i < kSlots; ++i) close(kFirstSlot + i);
  }
}

}  // namespace bailiff::caller
