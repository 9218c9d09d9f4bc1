#include "sandbox/linux/launcher/calls/exec_files.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/path.h"
#include "base/shebang.h"
#include "sandbox/linux/launcher/calls/caller.h"

namespace bailiff {
namespace {

bool IsNumber(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

// The link in /proc that the target names, if it names a file that is open or
// running. "self" has to mean the caller here, and not init.
std::optional<std::string> LinkToOpenFile(const ExecTarget& target) {
  if (target.path.empty() && (target.flags & AT_EMPTY_PATH) != 0) {
    return ProcessPath(target.pid, absl::StrCat("fd/", target.folder));
  }
  absl::string_view rest = target.path;
  std::string owner = absl::StrCat(target.pid);
  if (absl::ConsumePrefix(&rest, "/proc/")) {
    const absl::string_view named = rest.substr(0, rest.find('/'));
    rest.remove_prefix(std::min(rest.size(), named.size() + 1));
    if (IsNumber(named)) {
      owner = std::string(named);
    } else if (named != "self" && named != "thread-self") {
      return std::nullopt;
    }
  } else if (!absl::ConsumePrefix(&rest, "/dev/")) {
    return std::nullopt;
  }
  const bool descriptor = DirName(rest) == "fd" && IsNumber(BaseName(rest));
  if (!descriptor && (rest != "exe" || !IsWithin(target.path, "/proc"))) {
    return std::nullopt;
  }
  return absl::StrCat("/proc/", owner, "/", rest);
}

std::string BaseFolderLink(const ExecTarget& target) {
  return ProcessPath(target.pid, target.folder == AT_FDCWD
                                     ? "cwd"
                                     : absl::StrCat("fd/", target.folder));
}

// Any other way through /proc's links fails, since it would lead init to a
// different file than it leads the caller.
Handle OpenTarget(const ExecTarget& target) {
  Handle base;
  if (!IsAbsolute(target.path)) {
    base = Handle(open(BaseFolderLink(target).c_str(), O_PATH | O_CLOEXEC));
    if (!base.valid()) return base;
  }
  open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS};
  if ((target.flags & AT_SYMLINK_NOFOLLOW) != 0) how.flags |= O_NOFOLLOW;
  return Handle(static_cast<int>(
      syscall(SYS_openat2, base.valid() ? base.get() : AT_FDCWD,
              target.path.c_str(), &how, sizeof how)));
}

std::string AbsolutePath(const ExecTarget& target) {
  if (IsAbsolute(target.path)) return target.path;
  absl::string_view path = target.path;
  while (absl::ConsumePrefix(&path, "./") || absl::ConsumePrefix(&path, "/")) {
  }
  return JoinPath(ReadLink(BaseFolderLink(target)).value_or("/"), path);
}

// Adds one file, and sets `next` if it is a script.
int AddFile(const ExecTarget& target, wire::Exec& exec,
            std::vector<Handle>& contents, std::optional<Shebang>& next) {
  const std::optional<std::string> link = LinkToOpenFile(target);
  const Handle file = link ? Handle(open(link->c_str(), O_PATH | O_CLOEXEC))
                           : OpenTarget(target);
  if (!file.valid()) return errno;
  const absl::StatusOr<FileInfo> info = Stat(file);
  if (!info.ok() || !info->IsProgram()) return EACCES;

  const std::string own_link = absl::StrCat("/proc/self/fd/", file.get());
  const std::string real_path = ReadLink(own_link).value_or("");
  wire::Exec::File& entry = *exec.add_files();
  entry.set_path(link ? real_path : AbsolutePath(target));
  // A deleted name leaves a path that no longer leads to this file.
  const absl::StatusOr<FileInfo> named = StatNoFollow(real_path);
  if (named.ok() && named->id == info->id) entry.set_real_path(real_path);
  entry.set_device(info->id.device);
  entry.set_inode(info->id.inode);
  entry.set_permissions(info->permissions);
  entry.set_size(info->size);
  entry.set_links(info->links);
  entry.set_changed_ns(info->changed_ns);

  // A file that cannot be read could be a script for any interpreter.
  Handle content(open(own_link.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  char head[kShebangBytes];
  const ssize_t size = pread(content.get(), head, sizeof head, 0);
  if (size < 0) return EACCES;
  next = ParseShebang(absl::string_view(head, size));
  if (next) entry.set_shebang_argument(next->argument);
  contents.push_back(std::move(content));
  return 0;
}

}  // namespace

int FindExecFiles(const ExecTarget& target, wire::Exec& exec,
                  std::vector<Handle>& contents) {
  std::optional<Shebang> next;
  int error = AddFile(target, exec, contents, next);
  for (int depth = 0; error == 0 && next; ++depth) {
    if (depth == kMaxInterpreterDepth) return ELOOP;
    error = AddFile({target.pid, AT_FDCWD, next->interpreter, 0}, exec,
                    contents, next);
  }
  return error;
}

}  // namespace bailiff
