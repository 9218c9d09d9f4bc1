// The calls that open a file.

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/fs/resolve.h"
#include "base/path.h"
#include "sandbox/lent_descriptor.h"
#include "sandbox/linux/launcher/broker/operation.h"
#include "sandbox/linux/launcher/broker/slow_open.h"
#include "sandbox/linux/launcher/calls/caller.h"
#include "sandbox/linux/launcher/descriptors.h"

namespace bailiff {
namespace {

Outcome GiveOrFail(Handle file) {
  if (!file.valid()) return {.error = errno};
  return {Outcome::Kind::kGive, 0, std::move(file)};
}

// Landlock refuses these wherever the broker has rules. It would let another
// kind of open read.
bool NeedsWriteRight(int flags) {
  return (flags & O_ACCMODE) == O_WRONLY || (flags & O_ACCMODE) == O_RDWR;
}

}  // namespace

Outcome Operation::Open() {
  const bool unnamed = (call_.flags & O_TMPFILE & ~O_DIRECTORY) != 0;
  const bool creates = (call_.flags & O_CREAT) != 0;
  const bool exclusive = creates && (call_.flags & O_EXCL) != 0;
  if (creates && (call_.flags & O_DIRECTORY) != 0) return Return(EINVAL);
  if (unnamed && ((call_.flags & O_DIRECTORY) == 0 ||
                  (call_.flags & O_ACCMODE) == O_RDONLY)) {
    return Return(EINVAL);
  }
  if ((creates || unnamed) && (call_.mode & S_ISUID) != 0) {
    return {Outcome::Kind::kForbidden};
  }
  if (unnamed) return CreateUnnamed();
  // Node tries again later, and must not find that the file was made.
  if ((exclusive || (call_.flags & O_TRUNC) != 0) &&
      !bench_.proc.HasFreeDescriptor(thread_)) {
    return Return(EMFILE);
  }

  PathArgument path = call_.path;
  Handle link_folder;
  // Once more for each symlink to a missing file, and each race that is lost.
  for (int round = 0; round <= fs::kMostSymlinks; ++round) {
    const Handle* base = link_folder.valid() ? &link_folder : nullptr;
    if (!creates || (!exclusive && !path.text.ends_with('/'))) {
      Found found;
      const int error = lookup_.Find(path, found, base);
      if (error == 0) return OpenFound(std::move(found));
      // ENOTDIR may be for a slash at the end of a link's text.
      if (!creates || (error != ENOENT && error != ENOTDIR)) {
        return FailToFind(error, path);
      }
    }
    Entry entry;
    if (const int error = lookup_.FindEntry(path, entry, base)) {
      return FailToFind(error, path);
    }
    if (entry.name.ends_with('/')) {
      return Return(exclusive && entry.IsDots() ? EEXIST : EISDIR);
    }
    Outcome outcome = Create(entry);
    if (outcome.error != EEXIST || exclusive) return outcome;
    if (absl::StatusOr<std::string> text =
            ReadLink(JoinPath(PathOf(entry.folder), entry.name));
        text.ok() && path.follow) {
      path.text = *std::move(text);
      link_folder = std::move(entry.folder);
    }
  }
  return Return(ELOOP);
}

Outcome Operation::Create(const Entry& entry) {
  const bool writable = IsWritable(entry.path);
  const bool watched = IsWatched(entry.path);
  if (!writable || watched) {
    const bool exists = entry.Type() != 0;
    if (!exists && (errno != ENOENT || IsWithin(entry.path, "/proc"))) {
      return Return(errno);
    }
    if (!writable) return exists ? Return(EEXIST) : RefuseOutside(entry.path);
  }
  const mode_t mode = TakeUmask();
  if (watched) {
    Question question = About(Question::WRITE, entry.path);
    question.set_exclusive(true);
    question.set_mode(mode);
    if (auto outcome = Ask(std::move(question))) return *std::move(outcome);
  }
  if (auto outcome = AnnounceNew(entry)) return *std::move(outcome);
  // Never a file that has appeared since: that has not been looked at.
  const int flags = host_made_it_ ? (call_.flags & ~O_CREAT) | O_NOFOLLOW
                                  : call_.flags | O_EXCL;
  Handle file(openat(entry.folder.get(), entry.name.c_str(), flags | O_CLOEXEC,
                     call_.mode));
  return file.valid() ? GiveOrFail(std::move(file)) : Finish(-1, entry.path);
}

Outcome Operation::CreateUnnamed() {
  Found folder;
  if (const int error = lookup_.Find(call_.path, folder)) {
    return FailToFind(error, call_.path);
  }
  if (!IsWritable(folder.path)) return RefuseOutside(folder.path);
  TakeUmask();
  return GiveOrFail(Handle(
      openat(folder.file.get(), ".", call_.flags | O_CLOEXEC, call_.mode)));
}

Outcome Operation::OpenFound(Found found) {
  const mode_t type = found.info.st_mode & S_IFMT;
  const bool writes = (call_.flags & O_ACCMODE) != O_RDONLY ||
                      (type == S_IFREG && (call_.flags & O_TRUNC) != 0);
  if (type != S_IFDIR && (call_.flags & O_DIRECTORY) != 0) {
    return Return(ENOTDIR);
  }
  if (type == S_IFLNK) return Return(ELOOP);
  if (type == S_IFDIR && !call_.OnlyReads()) return Return(EISDIR);
  const Area area = bench_.areas.Of(found.path);
  const bool granted = area == Area::kShared || area == Area::kRead;
  const bool in_memory =
      found.info.st_nlink == 0 && absl::StartsWith(found.path, "/memfd:");
  if (in_memory && absl::EndsWith(found.path, kLentFile) &&
      thread_ != bench_.first_program) {
    return Return(EACCES);
  }
  const Handle* file = type == S_IFREG ? &found.file : nullptr;

  if (!writes) {
    if (type == S_IFCHR && found.info.st_rdev == makedev(5, 0)) {
      return OpenTerminal();
    }
    // Landlock goes by inode, and would follow a grant that the user has moved.
    if (area == Area::kOther && !bench_.mounted && !in_memory &&
        (type == S_IFREG || type == S_IFDIR) &&
        !IsWithin(found.path, "/proc")) {
      return RefuseOutside(found.path);
    }
    // It may have been removed, and its folder then moved out of the rules.
    if (!granted && !bench_.mounted && found.info.st_nlink == 0 &&
        bench_.questions.IsWatched(found.path, false)) {
      return Return(EACCES);
    }
    // By the name that was given too: the user may just have linked it here.
    if (granted &&
        (bench_.questions.IsWatched(found.path, false) ||
         bench_.questions.IsWatched(BaseName(call_.path.text), false))) {
      Question question = About(Question::READ, found.path);
      question.set_masked(
          bench_.covers.contains({found.info.st_dev, found.info.st_ino}));
      if (auto outcome = Ask(std::move(question), file)) {
        return *std::move(outcome);
      }
    }
    return OpenNow(std::move(found));
  }
  // A second writer's changes would come after the draft was judged.
  if (found.path == kGivenFile) return Return(EACCES);
  const bool empties =
      area == Area::kFull && call_.kind != FileCall::Kind::kOpen;
  if (!IsWritable(found.path) && !in_memory && !empties) {
    if (call_.kind != FileCall::Kind::kOpen || !NeedsWriteRight(call_.flags)) {
      return RefuseOutside(found.path);
    }
    return LeaveToTheFloor(found.path, type == S_IFREG);
  }
  if (IsWatched(found.path)) {
    Question question = About(Question::WRITE, found.path);
    question.set_truncate((call_.flags & O_TRUNC) != 0);
    question.set_mode(found.info.st_mode & ACCESSPERMS);
    if (auto outcome = Ask(std::move(question), file)) {
      return *std::move(outcome);
    }
  }
  if (type == S_IFREG) {
    if (auto outcome = Announce(Question::WRITE, found.path, "", &found))
      return *std::move(outcome);
  }
  return OpenNow(std::move(found));
}

// A FIFO waits for its other end, and a file for whoever has a lease on it.
Outcome Operation::OpenNow(Found found) const {
  const bool may_wait = (call_.flags & O_NONBLOCK) == 0;
  if (S_ISFIFO(found.info.st_mode)) {
    bench_.gifts.AwaitClosed();
    EndAbandonedOpens();
  }
  if (may_wait && S_ISFIFO(found.info.st_mode) && IsAbsolute(found.path) &&
      (call_.flags & O_ACCMODE) != O_RDWR) {
    return {Outcome::Kind::kOpenSlowly, 0, std::move(found.file)};
  }
  Handle file = bench_.proc.Reopen(found.file, call_.flags | O_NONBLOCK);
  if (!file.valid()) {
    if (errno != EWOULDBLOCK || !may_wait) return Finish(-1, found.path);
    return {Outcome::Kind::kOpenSlowly, 0, std::move(found.file)};
  }
  if (may_wait) fcntl(file.get(), F_SETFL, call_.flags);
  return GiveOrFail(std::move(file));
}

// /dev/tty is the caller's own terminal, and not the broker's.
Outcome Operation::OpenTerminal() const {
  const std::string line = ReadProcessFile(thread_, "stat");
  // The program's name comes first, and may hold brackets of its own.
  const size_t after_name = line.rfind(')');
  unsigned device = 0;
  if (after_name != std::string::npos) {
    std::sscanf(&line[after_name], ") %*c %*d %*d %*d %u", &device);
  }
  if (device == 0) return Return(ENXIO);
  if (!bench_.mounted) {
    return GiveOrFail(Handle(fcntl(bench_.terminal.get(), F_DUPFD_CLOEXEC, 0)));
  }
  return GiveOrFail(
      Handle(open(absl::StrCat("/dev/pts/", minor(device)).c_str(),
                  (call_.flags & O_NONBLOCK) | O_NOCTTY | O_CLOEXEC)));
}

Outcome Operation::Truncate() {
  Found found;
  if (const int error = lookup_.Find(call_.path, found)) {
    return FailToFind(error, call_.path);
  }
  if (S_ISDIR(found.info.st_mode)) return Return(EISDIR);
  if (!S_ISREG(found.info.st_mode)) return Return(EINVAL);
  if (rlimit size{}; call_.length > found.info.st_size &&
                     (prlimit(thread_, RLIMIT_FSIZE, nullptr, &size) < 0 ||
                      static_cast<rlim_t>(call_.length) > size.rlim_cur)) {
    tgkill(ProcessOf(thread_), thread_, SIGXFSZ);
    return Return(EFBIG);
  }
  Outcome opened = OpenFound(std::move(found));
  if (opened.kind == Outcome::Kind::kOpenSlowly) return Return(EAGAIN);
  if (opened.kind != Outcome::Kind::kGive) return opened;
  return Return(ftruncate(opened.file.get(), call_.length) < 0 ? errno : 0);
}

}  // namespace bailiff
