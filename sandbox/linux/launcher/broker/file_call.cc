#include "sandbox/linux/launcher/broker/file_call.h"

#include <linux/btrfs.h>
#include <linux/fs.h>
#include <linux/fsverity.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <cstring>

#include "base/words/words.h"
#include "sandbox/linux/launcher/calls/native_abi.h"

namespace bailiff {
namespace {

using CallKind = FileCall::Kind;

// `arguments` has a letter for each:
//   d p  a folder and a path        D P  the same, for what is linked or moved
//   f    a descriptor               b    a socket's address, before its length
//   o    flags of its own           a    AT_ flags
//   m    a mode                     l    a length
//   u g  a user and a group         t    a link's text
//   n    an attribute's name        v    its value, before its size
//   1 2 3  times in seconds, microseconds and nanoseconds
struct CallShape {
  int number;
  CallKind kind;
  absl::string_view arguments;
  bool follow = true;
  int flags = 0;
};

constexpr CallShape kCallShapes[] = {
    {SYS_openat, CallKind::kOpen, "dpom"},
    {SYS_truncate, CallKind::kTruncate, "pl", true, O_WRONLY},
    {SYS_mkdirat, CallKind::kMakeFolder, "dpm"},
    {SYS_mknodat, CallKind::kMakeNode, "dpm"},
    {SYS_bind, CallKind::kBind, "-b"},
    {SYS_symlinkat, CallKind::kSymlink, "tdp"},
    {SYS_linkat, CallKind::kLink, "DPdpa"},
    {SYS_renameat, CallKind::kRename, "DPdp"},
    {SYS_renameat2, CallKind::kRename, "DPdpo"},
    {SYS_unlinkat, CallKind::kRemove, "dpo"},
    {SYS_fchmod, CallKind::kSetMode, "fm"},
    {SYS_fchmodat, CallKind::kSetMode, "dpm"},
    {SYS_fchown, CallKind::kSetOwner, "fug"},
    {SYS_fchownat, CallKind::kSetOwner, "dpuga"},
    {SYS_utimensat, CallKind::kSetTimes, "dp3a"},
    {SYS_setxattr, CallKind::kSetAttribute, "pnv-o"},
    {SYS_lsetxattr, CallKind::kSetAttribute, "pnv-o", false},
    {SYS_fsetxattr, CallKind::kSetAttribute, "fnv-o"},
    {SYS_removexattr, CallKind::kRemoveAttribute, "pn"},
    {SYS_lremovexattr, CallKind::kRemoveAttribute, "pn", false},
    {SYS_fremovexattr, CallKind::kRemoveAttribute, "fn"},
#ifdef __x86_64__
    // On arm64, libc makes these out of the calls above.
    {SYS_open, CallKind::kOpen, "pom"},
    {SYS_creat, CallKind::kOpen, "pm", true, O_WRONLY | O_CREAT | O_TRUNC},
    {SYS_mkdir, CallKind::kMakeFolder, "pm"},
    {SYS_mknod, CallKind::kMakeNode, "pm"},
    {SYS_symlink, CallKind::kSymlink, "tp"},
    {SYS_link, CallKind::kLink, "Pp"},
    {SYS_rename, CallKind::kRename, "Pp"},
    {SYS_unlink, CallKind::kRemove, "p"},
    {SYS_rmdir, CallKind::kRemove, "p", true, AT_REMOVEDIR},
    {SYS_chmod, CallKind::kSetMode, "pm"},
    {SYS_chown, CallKind::kSetOwner, "pug"},
    {SYS_lchown, CallKind::kSetOwner, "pug", false},
    {SYS_utime, CallKind::kSetTimes, "p1"},
    {SYS_utimes, CallKind::kSetTimes, "p2"},
    {SYS_futimesat, CallKind::kSetTimes, "dp2"},
#endif
};

// A policy that names one of these wants the kernel's own answer: they reach
// files in a way that the table does not have, change what a path means, or are
// refused in part by the broker.
constexpr absl::string_view kCallsPastTheBroker =
    "openat2 io_uring_setup open_by_handle_at fanotify_init fchmodat2 "
    "setxattrat removexattrat file_setattr chroot clone unshare setns "
    "landlock_create_ruleset chmod fchmod fchmodat creat open openat mknod "
    "mknodat";

const CallShape* ShapeOf(int number) {
  const auto* shape =
      std::ranges::find(kCallShapes, number, &CallShape::number);
  return shape == std::end(kCallShapes) ? nullptr : shape;
}

class CallDecoder {
 public:
  CallDecoder(ProcessMemory& memory, FileCall& call)
      : memory_(memory), call_(call) {}

  int Take(char letter, uint64_t value, uint64_t next) {
    // The kernel ignores the upper half of an `int`.
    const auto small = static_cast<int>(value);
    switch (letter) {
      case 'f':
        return TakeDescriptor(small);
      case 'd':
        call_.path.folder = small;
        return 0;
      case 'D':
        call_.from.folder = small;
        return 0;
      case 'p':
        return TakePath(value);
      case 'P':
        call_.from.follow = false;
        return TakeText(value, PATH_MAX, ENAMETOOLONG, call_.from.text);
      case 't':
        return TakeText(value, PATH_MAX, ENAMETOOLONG, call_.text);
      case 'n':
        return TakeText(value, XATTR_NAME_MAX + 1, ERANGE, call_.text);
      case 'v':
        return next > XATTR_SIZE_MAX ? E2BIG
                                     : TakeBytes(value, next, call_.value);
      case 'b':
        TakeAddress(value, static_cast<uint32_t>(next));
        return 0;
      case 'o':
        call_.flags = small;
        return 0;
      case 'a':
        return TakeAtFlags(small);
      case 'm':
        call_.mode = static_cast<uint16_t>(value);
        return 0;
      case 'l':
        call_.length = static_cast<int64_t>(value);
        return call_.length < 0 ? EINVAL : 0;
      case 'u':
        call_.user = small;
        return 0;
      case 'g':
        call_.group = small;
        return 0;
      case '-':
        return 0;
      default:
        return value == 0 ? 0 : TakeTimes(letter, value);
    }
  }

 private:
  int TakeText(uint64_t address, size_t room, int too_long, std::string& to) {
    absl::StatusOr<std::string> text = memory_.ReadString(address, room);
    if (!text.ok())
      return absl::IsOutOfRange(text.status()) ? too_long : EFAULT;
    to = *std::move(text);
    return 0;
  }

  int TakeBytes(uint64_t address, size_t size, std::string& to) {
    to.resize(size);
    return memory_.Read(address, to).ok() ? 0 : EFAULT;
  }

  int TakeDescriptor(int number) {
    call_.path = {.folder = number, .may_be_empty = true, .must_be_open = true};
    return number < 0 ? EBADF : 0;
  }

  int TakePath(uint64_t address) {
    // That is how futimens is spelled.
    if (address == 0 && call_.kind == CallKind::kSetTimes &&
        call_.path.folder != AT_FDCWD) {
      return TakeDescriptor(call_.path.folder);
    }
    return TakeText(address, PATH_MAX, ENAMETOOLONG, call_.path.text);
  }

  // Leaves the path empty for any address but a file's.
  void TakeAddress(uint64_t address, size_t size) {
    constexpr size_t kPathStart = offsetof(sockaddr_un, sun_path);
    std::string bytes;
    if (size <= kPathStart || size > sizeof(sockaddr_un) ||
        TakeBytes(address, size, bytes) != 0) {
      return;
    }
    sa_family_t family = 0;
    std::memcpy(&family, bytes.data(), sizeof family);
    if (family == AF_UNIX) call_.path.text = &bytes[kPathStart];
  }

  int TakeAtFlags(int flags) {
    const bool link = call_.kind == CallKind::kLink;
    const int other_way = link ? AT_SYMLINK_FOLLOW : AT_SYMLINK_NOFOLLOW;
    if ((flags & ~(other_way | AT_EMPTY_PATH)) != 0) return EINVAL;
    if (flags != 0 && call_.path.must_be_open) return EINVAL;
    PathArgument& path = link ? call_.from : call_.path;
    if ((flags & other_way) != 0) path.follow = link;
    if ((flags & AT_EMPTY_PATH) != 0) path.may_be_empty = true;
    return 0;
  }

  int TakeTimes(char unit, uint64_t address) {
    for (timespec& time : call_.times.emplace()) {
      int64_t parts[2] = {};
      const size_t size = unit == '1' ? sizeof parts[0] : sizeof parts;
      if (!memory_.Read(address, {reinterpret_cast<char*>(parts), size}).ok()) {
        return EFAULT;
      }
      address += size;
      if (unit == '2' && (parts[1] < 0 || parts[1] >= 1'000'000)) return EINVAL;
      time = {parts[0], unit == '2' ? parts[1] * 1000 : parts[1]};
    }
    return 0;
  }

  ProcessMemory& memory_;
  FileCall& call_;
};

sock_filter LoadField(size_t offset) {
  return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<uint32_t>(offset));
}
sock_filter LoadArgument(size_t position) {
  return LoadField(offsetof(seccomp_data, args) + position * sizeof(uint64_t));
}
sock_filter Return(uint32_t action) {
  return BPF_STMT(BPF_RET | BPF_K, action);
}
sock_filter SkipIfEqual(uint32_t value, uint8_t then, uint8_t otherwise) {
  return BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, then, otherwise);
}

// An O_PATH descriptor gives nothing until it is used in a trapped call.
std::vector<sock_filter> TrapOpen(size_t flags, bool listings, uint32_t trap) {
  constexpr uint32_t kTelling = O_TMPFILE | O_ACCMODE | O_CREAT | O_TRUNC;
  return {LoadArgument(flags),
          BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_PATH, 3, 0),
          BPF_STMT(BPF_ALU | BPF_AND | BPF_K, kTelling),
          SkipIfEqual(O_DIRECTORY, listings ? 0 : 1, 0),
          Return(trap),
          Return(SECCOMP_RET_ALLOW)};
}

// These change a file's flags, or make and remove subvolumes, through a
// descriptor that only reads. They fail as on a file system without them.
std::vector<sock_filter> RefuseFileIoctls() {
  constexpr uint32_t kExt4SetVersion = _IOW('f', 4, int64_t);
  constexpr uint32_t kRequests[] = {
      FS_IOC_SETFLAGS,          FS_IOC_FSSETXATTR,
      FS_IOC_SETVERSION,        kExt4SetVersion,
      FS_IOC_ENABLE_VERITY,     FS_IOC_SET_ENCRYPTION_POLICY,
      BTRFS_IOC_SNAP_CREATE,    BTRFS_IOC_SNAP_CREATE_V2,
      BTRFS_IOC_SUBVOL_CREATE,  BTRFS_IOC_SUBVOL_CREATE_V2,
      BTRFS_IOC_SNAP_DESTROY,   BTRFS_IOC_SNAP_DESTROY_V2,
      BTRFS_IOC_SUBVOL_SETFLAGS};
  std::vector<sock_filter> steps = {LoadArgument(1)};
  for (const uint32_t request : kRequests) {
    steps.insert(steps.end(), {SkipIfEqual(request, 0, 1),
                               Return(SECCOMP_RET_ERRNO | EOPNOTSUPP)});
  }
  steps.push_back(LoadField(offsetof(seccomp_data, nr)));
  return steps;
}

}  // namespace

bool IsFileCall(int number) { return ShapeOf(number) != nullptr; }

bool TriesALock(int number) {
  return number == SYS_flock || number == SYS_fcntl;
}

std::vector<int> FileCallNumbers() {
  std::vector<int> numbers;
  for (const CallShape& shape : kCallShapes) numbers.push_back(shape.number);
  return numbers;
}

int DecodeFileCall(const seccomp_data& data, ProcessMemory& memory,
                   FileCall& call) {
  const CallShape* shape = ShapeOf(data.nr);
  if (shape == nullptr) return ENOSYS;
  call.kind = shape->kind;
  call.path.follow = shape->follow;
  call.flags = shape->flags;
  CallDecoder decoder(memory, call);
  for (size_t i = 0; i < shape->arguments.size(); ++i) {
    if (const int error =
            decoder.Take(shape->arguments[i], data.args[i], data.args[i + 1])) {
      return error;
    }
  }
  if (call.kind == CallKind::kOpen && (call.flags & O_NOFOLLOW) != 0) {
    call.path.follow = false;
  }
  return 0;
}

std::vector<sock_filter> FileCallTraps(uint32_t trap, bool listings,
                                       bool only_moves_and_links) {
  std::vector<sock_filter> code = {LoadField(offsetof(seccomp_data, arch)),
                                   SkipIfEqual(kNativeAbi, 0, 0),
                                   LoadField(offsetof(seccomp_data, nr))};
  const auto on = [&](int number, const std::vector<sock_filter>& steps) {
    code.push_back(SkipIfEqual(number, 0, static_cast<uint8_t>(steps.size())));
    code.insert(code.end(), steps.begin(), steps.end());
  };
  for (const CallShape& shape : kCallShapes) {
    if (only_moves_and_links && shape.kind != CallKind::kRename &&
        shape.kind != CallKind::kLink) {
      continue;
    }
    const size_t flags = shape.arguments.find('o');
    on(shape.number,
       shape.kind == CallKind::kOpen && flags != absl::string_view::npos
           ? TrapOpen(flags, listings, trap)
           : std::vector{Return(trap)});
  }
  // See `RestartAfterSignal`. Not SIGALRM, or Ruby's SIGVTALRM: programs send
  // those in order to end a wait.
  on(SYS_rt_sigaction, {LoadArgument(1), SkipIfEqual(0, 4, 0), LoadArgument(0),
                        SkipIfEqual(SIGCHLD, 1, 0), SkipIfEqual(SIGPROF, 0, 1),
                        Return(trap), Return(SECCOMP_RET_ALLOW)});
  if (!only_moves_and_links) {
    on(SYS_ioctl, RefuseFileIoctls());
    on(SYS_flock,
       {LoadArgument(1), BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, LOCK_NB, 0, 1),
        Return(trap), Return(SECCOMP_RET_ALLOW)});
    on(SYS_fcntl,
       {LoadArgument(1), SkipIfEqual(F_OFD_SETLK, 2, 0),
        SkipIfEqual(F_OFD_GETLK, 1, 0), SkipIfEqual(F_SETLEASE, 0, 1),
        Return(trap), Return(SECCOMP_RET_ALLOW)});
  }
  // A program's own Landlock rules would not bind the broker, so it must not
  // believe that it has any.
  on(SYS_landlock_create_ruleset, {Return(SECCOMP_RET_ERRNO | ENOSYS)});
  code[1].jf = static_cast<uint8_t>(code.size() - 2);
  return code;
}

bool NeedsKernelsOwn(absl::string_view extra_call) {
  return HasWord(kCallsPastTheBroker, extra_call);
}

}  // namespace bailiff
