#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_LOOKUP_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_LOOKUP_H_

// Finds what a path means to the command that gave it. Each path is resolved
// once, to a descriptor, and that is what is judged and used.

#include <sys/stat.h>
#include <sys/types.h>

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/handle.h"
#include "sandbox/linux/launcher/broker/file_call.h"

namespace bailiff {

// The broker's /proc, through which it reaches callers' files and its own.
class Proc {
 public:
  static absl::StatusOr<Proc> Open();

  // These two fail as open does, with `errno`.
  Handle OpenOf(pid_t thread, absl::string_view name, int flags) const;
  Handle Reopen(const Handle& file, int flags) const;
  // Whether the thread's descriptor was opened with O_PATH.
  bool IsOnlyPath(pid_t thread, int descriptor) const;
  bool HasFreeDescriptor(pid_t thread) const;
  // Empty if that is too long for the kernel to tell.
  std::string RealPath(const Handle& file) const;

 private:
  // Of the link for one of the thread's descriptors, or 0.
  mode_t ModeOfLink(pid_t thread, uint64_t descriptor) const;

  Handle top_;
  Handle own_files_;
};

struct Found {
  // O_PATH.
  Handle file;
  struct stat info{};
  // Not absolute for a pipe or a socket. A deleted file has its last.
  std::string path;
  bool lost_its_name = false;
};

// A name in a folder that may be searched. Nothing need be there.
struct Entry {
  // Of what is there. Otherwise 0, with `errno`.
  mode_t Type() const;
  // Whether the name is "." or "..".
  bool IsDots() const;

  Handle folder;
  // With any slashes after it, which the kernel minds.
  std::string name;
  std::string path;
};

// Each function returns 0, or the errno that the caller is to get.
class Lookup {
 public:
  Lookup(const Proc& proc, pid_t thread) : proc_(proc), thread_(thread) {}

  // A relative path starts at `base` if that is given.
  int Find(const PathArgument& path, Found& found,
           const Handle* base = nullptr);
  int FindEntry(const PathArgument& path, Entry& entry,
                const Handle* base = nullptr);

 private:
  class ProcCursor;

  int OpenBase(int descriptor);
  int Walk(const PathArgument& path, int start, Handle& file) const;
  int Describe(Found& found) const;
  int CheckInProc(const Found& found) const;

  const Proc& proc_;
  pid_t thread_;
  Handle base_;
  int base_number_ = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_LOOKUP_H_
