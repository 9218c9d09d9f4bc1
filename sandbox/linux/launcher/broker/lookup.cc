#include "sandbox/linux/launcher/broker/lookup.h"

#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/fs/resolve.h"
#include "base/fs/unprivileged.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/words/words.h"
#include "sandbox/linux/launcher/calls/caller.h"
#include "sandbox/linux/launcher/descriptors.h"

namespace bailiff {
namespace {

// What any process may open of any other.
constexpr absl::string_view kPublicOfProcess =
    "cgroup cmdline comm limits oom_score oom_score_adj sched "
    "schedstat stat statm status wchan";

Handle OpenByKernel(int base, const PathArgument& path, uint64_t resolve) {
  const open_how how{
      .flags = O_PATH | O_CLOEXEC | (path.follow ? 0U : O_NOFOLLOW),
      .resolve = resolve};
  return Handle(static_cast<int>(
      syscall(SYS_openat2, base, path.text.c_str(), &how, sizeof how)));
}

bool IsOnProc(const Handle& file) {
  struct statfs system{};
  return fstatfs(file.get(), &system) < 0 || system.f_type == PROC_SUPER_MAGIC;
}

bool IsOnProc(const Found& found) {
  return major(found.info.st_dev) == 0 && IsOnProc(found.file);
}

std::string TextOfLink(int folder, const char* name) {
  char text[PATH_MAX];
  const ssize_t size = readlinkat(folder, name, text, sizeof text);
  return size > 0 && size < PATH_MAX ? std::string(text, size) : "";
}

// What a path's last name must be, by what follows it.
enum class Ending : uint8_t { kAnything, kFolder, kSearchableFolder };

Ending EndingOf(absl::string_view path) {
  const absl::string_view bare = path.substr(0, path.find_last_not_of('/') + 1);
  if (bare == "." || absl::EndsWith(bare, "/.")) {
    return Ending::kSearchableFolder;
  }
  return bare == path ? Ending::kAnything : Ending::kFolder;
}

}  // namespace

mode_t Entry::Type() const {
  struct stat info{};
  const std::string bare = name.substr(0, name.find('/'));
  fstatat(folder.get(), bare.c_str(), &info, AT_SYMLINK_NOFOLLOW);
  return info.st_mode & S_IFMT;
}

bool Entry::IsDots() const {
  const std::string bare = name.substr(0, name.find('/'));
  return bare == "." || bare == "..";
}

absl::StatusOr<Proc> Proc::Open() {
  Proc proc;
  ASSIGN_OR_RETURN(proc.top_, OpenPath("/proc"));
  ASSIGN_OR_RETURN(proc.own_files_, OpenPath("/proc/self/fd"));
  return proc;
}

Handle Proc::OpenOf(pid_t thread, absl::string_view name, int flags) const {
  return Handle(openat(top_.get(), absl::StrCat(thread, "/", name).c_str(),
                       flags | O_CLOEXEC));
}

Handle Proc::Reopen(const Handle& file, int flags) const {
  constexpr int kForNames = O_CREAT | O_EXCL | O_NOFOLLOW;
  return Handle(openat(own_files_.get(), absl::StrCat(file.get()).c_str(),
                       (flags & ~kForNames) | O_NOCTTY | O_CLOEXEC));
}

mode_t Proc::ModeOfLink(pid_t thread, uint64_t descriptor) const {
  struct stat link{};
  fstatat(top_.get(), absl::StrCat(thread, "/fd/", descriptor).c_str(), &link,
          AT_SYMLINK_NOFOLLOW);
  return link.st_mode;
}

// The link's permissions say whether the file is open to read or write.
bool Proc::IsOnlyPath(pid_t thread, int descriptor) const {
  return ModeOfLink(thread, descriptor) == S_IFLNK;
}

bool Proc::HasFreeDescriptor(pid_t thread) const {
  rlimit files{};
  if (prlimit(thread, RLIMIT_NOFILE, nullptr, &files) < 0) return true;
  for (rlim_t above = files.rlim_cur; above > 0; --above) {
    if (ModeOfLink(thread, above - 1) == 0) return true;
  }
  return false;
}

std::string Proc::RealPath(const Handle& file) const {
  return TextOfLink(own_files_.get(), absl::StrCat(file.get()).c_str());
}

// Goes one name at a time, since in /proc "self" has to mean the caller.
class Lookup::ProcCursor final : public fs::Cursor {
 public:
  ProcCursor(const Lookup& lookup, Handle start, const PathArgument& path)
      : lookup_(lookup),
        at_{std::move(start)},
        ending_(EndingOf(path.text)),
        follow_(path.follow || ending_ != Ending::kAnything) {}

  absl::StatusOr<std::string> ToStartOf(absl::string_view path) override {
    RETURN_IF_ERROR(Step("/", O_NOFOLLOW));
    return std::string(path);
  }

  absl::Status ToParent(fs::PendingNames&) override {
    return Step("..", O_NOFOLLOW);
  }

  Link ToChild(absl::string_view given, const fs::PendingNames& rest) override {
    const std::string name(given);
    const std::string text = TextOfLink(at_.file.get(), name.c_str());
    const bool follows = follow_ || !rest.empty();
    const bool link = !text.empty() || errno == ENAMETOOLONG || errno == EACCES;
    if (follows && link && ++links_ > fs::kMostSymlinks) {
      return absl::FailedPreconditionError("");
    }
    if (!follows || !link || !IsOnProc(at_.file)) {
      if (follows && !text.empty()) {
        if (rest.empty()) ending_ = std::max(ending_, EndingOf(text));
        return text;
      }
      RETURN_IF_ERROR(Step(name, O_NOFOLLOW));
      return std::nullopt;
    }
    at_.path = lookup_.proc_.RealPath(at_.file);
    if (at_.path == "/proc") {
      const pid_t process = ProcessOf(lookup_.thread_);
      if (name == "self") return absl::StrCat(process);
      return name == "thread-self"
                 ? absl::StrCat(process, "/task/", lookup_.thread_)
                 : text;
    }
    // The kernel leads this link straight to an open file.
    at_.path = JoinPath(at_.path, name);
    error_ = lookup_.CheckInProc(at_);
    if (error_ != 0) return absl::PermissionDeniedError("");
    RETURN_IF_ERROR(Step(name, 0));
    return std::nullopt;
  }

  int Finish(Handle& file) {
    if (ending_ == Ending::kSearchableFolder && !Step(".", 0).ok()) {
      return error_;
    }
    file = std::move(at_.file);
    struct stat info{};
    const bool folder = fstat(file.get(), &info) == 0 && S_ISDIR(info.st_mode);
    return folder || ending_ == Ending::kAnything ? 0 : ENOTDIR;
  }

  int error() const { return error_; }

 private:
  absl::Status Step(const std::string& name, int flags) {
    Handle next(
        openat(at_.file.get(), name.c_str(), O_PATH | O_CLOEXEC | flags));
    error_ = next.valid() ? 0 : errno;
    at_.file = std::move(next);
    return error_ == 0 ? absl::OkStatus() : absl::NotFoundError("");
  }

  const Lookup& lookup_;
  Found at_;
  Ending ending_;
  bool follow_;
  // With those that the kernel follows.
  int links_ = 0;
  int error_ = 0;
};

int Lookup::Walk(const PathArgument& path, int start, Handle& file) const {
  ProcCursor cursor(*this, Handle(fcntl(start, F_DUPFD_CLOEXEC, 0)), path);
  if (!fs::Resolve(path.text, cursor).ok()) {
    return cursor.error() != 0 ? cursor.error() : ELOOP;
  }
  return cursor.Finish(file);
}

// The broker may look into init, whose thread it is, and into processes that
// have shut themselves or are not the caller's children. The caller may not.
int Lookup::CheckInProc(const Found& found) const {
  absl::string_view rest = found.path;
  if (rest == "/proc") return 0;
  if (!absl::ConsumePrefix(&rest, "/proc/")) return EACCES;
  pid_t process = 0;
  if (!absl::SimpleAtoi(rest.substr(0, rest.find('/')), &process)) return 0;
  const absl::string_view name = BaseName(rest);
  const bool listing =
      S_ISDIR(found.info.st_mode) &&
      (name == rest || name == "task" || BaseName(DirName(rest)) == "task");
  if (listing || HasWord(kPublicOfProcess, name)) return 0;
  if (ProcessOf(process) == ProcessOf(thread_)) return 0;
  const bool of_init = tgkill(getpid(), process, 0) == 0 || errno != ESRCH;
  if (of_init || name == "mem") return EACCES;
  const auto as_caller = fs::Unprivileged::Become();
  return as_caller.ok() && proc_.OpenOf(process, "ns/pid", O_PATH).valid()
             ? 0
             : EACCES;
}

int Lookup::OpenBase(int descriptor) {
  if (base_.valid() && base_number_ == descriptor) return 0;
  base_number_ = descriptor;
  base_ = proc_.OpenOf(
      thread_, descriptor == AT_FDCWD ? "cwd" : absl::StrCat("fd/", descriptor),
      O_PATH);
  // A process that is not dumpable has shut that folder, even to its owner.
  if (!base_.valid() && errno == EACCES) {
    const Handle process(
        static_cast<int>(syscall(SYS_pidfd_open, ProcessOf(thread_), 0)));
    base_ = Handle(static_cast<int>(
        syscall(SYS_pidfd_getfd, process.get(), descriptor, 0)));
  }
  if (base_.valid()) return 0;
  return errno == ENOENT ? EBADF : errno;
}

int Lookup::Describe(Found& found) const {
  found.path = proc_.RealPath(found.file);
  if (found.path.empty()) return ENAMETOOLONG;
  // A name that is gone keeps its rules, and one that only seems so gains them.
  constexpr absl::string_view kGone = " (deleted)";
  struct stat named{};
  if (absl::EndsWith(found.path, kGone) &&
      (lstat(found.path.c_str(), &named) < 0 ||
       named.st_ino != found.info.st_ino)) {
    found.path.resize(found.path.size() - kGone.size());
    found.lost_its_name = true;
  }
  // That is the name of whatever has been moved out of every mount.
  if (found.path == "/" && !S_ISDIR(found.info.st_mode)) return ENOENT;
  return IsOnProc(found) ? CheckInProc(found) : 0;
}

int Lookup::Find(const PathArgument& path, Found& found, const Handle* base) {
  if (path.text.empty() && !path.may_be_empty) return ENOENT;
  if (path.must_be_open && proc_.IsOnlyPath(thread_, path.folder)) return EBADF;
  if (base == nullptr && !IsAbsolute(path.text)) {
    if (const int error = OpenBase(path.folder)) return error;
    base = &base_;
  }
  const int start = base == nullptr ? AT_FDCWD : base->get();
  const auto inspect = [&] {
    return found.file.valid() && fstat(found.file.get(), &found.info) == 0;
  };
  found.file = path.text.empty()
                   ? Handle(fcntl(start, F_DUPFD_CLOEXEC, 0))
                   : OpenByKernel(start, path, RESOLVE_NO_SYMLINKS);
  if (inspect()) return Describe(found);
  if (errno != ELOOP) return errno;
  // Past a symlink, the kernel's answer holds unless /proc has a part in it.
  found.file = OpenByKernel(start, path, RESOLVE_NO_MAGICLINKS);
  if (inspect() && !IsOnProc(found)) return Describe(found);
  if (const int error = Walk(path, start, found.file)) return error;
  return inspect() ? Describe(found) : errno;
}

int Lookup::FindEntry(const PathArgument& path, Entry& entry,
                      const Handle* base) {
  const std::string& text = path.text;
  if (text.empty()) return ENOENT;
  const size_t last = text.find_last_not_of('/');
  // The root has no name, and the kernel does no more with it than with "./".
  const size_t start =
      last == std::string::npos ? text.size() : text.rfind('/', last) + 1;
  entry.name = start == text.size() ? "./" : text.substr(start);
  Found folder;
  if (const int error =
          Find({path.folder, text.substr(0, start) + "."}, folder, base)) {
    return error;
  }
  entry.folder = std::move(folder.file);
  entry.path = CleanPath(JoinPath(folder.path, entry.name));
  return entry.path.size() < PATH_MAX ? 0 : ENAMETOOLONG;
}

}  // namespace bailiff
