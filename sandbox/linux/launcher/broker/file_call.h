#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_FILE_CALL_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_FILE_CALL_H_

// The system calls that the broker makes for commands. One table says both
// which are trapped and how each is read.

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/stat.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "sandbox/linux/launcher/calls/process_memory.h"

namespace bailiff {

struct PathArgument {
  // The caller's descriptor that a relative `text` starts from.
  int folder = AT_FDCWD;
  std::string text;
  // Whether a symlink at the end is followed.
  bool follow = true;
  // An empty `text` means `folder` itself.
  bool may_be_empty = false;
  // `folder` may not be an O_PATH descriptor.
  bool must_be_open = false;
};

// A call with all that it points to, copied once from the caller's memory.
struct FileCall {
  enum class Kind : uint8_t {
    kOpen,
    kTruncate,
    kMakeFolder,
    kMakeNode,
    kBind,
    kSymlink,
    kLink,
    kRename,
    kRemove,
    kSetMode,
    kSetOwner,
    kSetTimes,
    kSetAttribute,
    kRemoveAttribute,
  };

  bool OnlyReads() const {
    return kind == Kind::kOpen &&
           (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY;
  }

  Kind kind = Kind::kOpen;
  PathArgument path;
  PathArgument from;
  int flags = 0;
  mode_t mode = 0;
  int64_t length = 0;
  uid_t user = 0;
  gid_t group = 0;
  std::optional<std::array<timespec, 2>> times;
  // A link's text, or an attribute's name.
  std::string text;
  std::string value;
};

bool IsFileCall(int number);
// Such a call is trapped only to wait for `Gifts`.
bool TriesALock(int number);
std::vector<int> FileCallNumbers();

// Returns 0, or the errno that the kernel would give for these arguments.
int DecodeFileCall(const seccomp_data& data, ProcessMemory& memory,
                   FileCall& call);

// Goes before the filter. It returns `trap` for the file calls, and leaves the
// rest to what follows it.
std::vector<sock_filter> FileCallTraps(uint32_t trap, bool listings,
                                       bool only_moves_and_links = false);

// Whether a command with this extra call could get round the broker, or expects
// what the broker refuses.
bool NeedsKernelsOwn(absl::string_view extra_call);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_FILE_CALL_H_
