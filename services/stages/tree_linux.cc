#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <optional>
#include <vector>

#include "absl/time/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/workspace/folder.h"
#include "services/files/disk/new_file.h"
#include "services/stages/tree.h"

namespace bailiff::stage {
namespace {

constexpr size_t kBlockBytes = size_t{64} << 10;

int OpenWithoutLinks(int from, const std::string& path, int flags) {
  const open_how how{
      .flags = static_cast<uint64_t>(flags | O_NOFOLLOW | O_CLOEXEC),
      .resolve = static_cast<uint64_t>(
          RESOLVE_NO_SYMLINKS | (from == AT_FDCWD ? 0 : RESOLVE_BENEATH))};
  const auto file = static_cast<int>(
      syscall(SYS_openat2, from, path.c_str(), &how, sizeof how));
  if (file < 0 && (errno == ELOOP || errno == ENOTDIR)) errno = ENOENT;
  return file;
}

// fchmod takes no O_PATH descriptor, and a locked file gives no other.
int ChangeMode(const Handle& file, mode_t mode) {
  return chmod(absl::StrCat("/proc/self/fd/", file.get()).c_str(), mode);
}

v1::StagedFile::Type TypeOf(mode_t mode) {
  if (S_ISREG(mode)) return v1::StagedFile::REGULAR;
  if (S_ISDIR(mode)) return v1::StagedFile::FOLDER;
  return S_ISLNK(mode) ? v1::StagedFile::SYMLINK : v1::StagedFile::SPECIAL;
}

int64_t Nanoseconds(const timespec& time) {
  return absl::ToUnixNanos(absl::TimeFromTimespec(time));
}

int LockOperation(Tree::Lock kind) {
  return kind == Tree::Lock::kShared ? LOCK_SH : LOCK_EX;
}

// A folder without its sticky bit would be open to more than the run meant.
mode_t KeptMode(const struct stat& info) {
  return info.st_mode & (S_ISDIR(info.st_mode) ? 01777 : 0777);
}

}  // namespace

// The folder that holds a path, writable by its owner while this lasts.
class Tree::OpenParent {
 public:
  OpenParent(const Tree& tree, const std::string& path)
      : name_(BaseName(path)),
        folder_(OpenWithoutLinks(tree.handle_.get(), std::string(DirName(path)),
                                 O_PATH | O_DIRECTORY)) {
    status_ = tree.Check(folder_.get(), "open the folder of", path);
    if (struct stat info{}; status_.ok() && fstat(folder_.get(), &info) == 0 &&
                            (info.st_mode & S_IWUSR) == 0 &&
                            ChangeMode(folder_, info.st_mode | S_IWUSR) == 0) {
      mode_before_ = info.st_mode;
    }
  }
  OpenParent(const OpenParent&) = delete;
  OpenParent& operator=(const OpenParent&) = delete;
  ~OpenParent() {
    if (mode_before_) ChangeMode(folder_, *mode_before_);
  }

  const absl::Status& status() const { return status_; }
  int folder() const { return folder_.get(); }
  const char* name() const { return name_.c_str(); }

 private:
  std::string name_;
  Handle folder_;
  absl::Status status_;
  std::optional<mode_t> mode_before_;
};

// Closing is not enough: a process that the host is starting may have a copy.
Tree::~Tree() {
  if (handle_.valid()) flock(handle_.get(), LOCK_UN);
}

absl::Status Tree::Check(int64_t result, absl::string_view verb,
                         const std::string& path) const {
  return result < 0 ? ErrnoError(verb, " ", path_, "/", path)
                    : absl::OkStatus();
}

absl::StatusOr<Handle> Tree::OpenAt(const std::string& path, int flags) const {
  Handle file(OpenWithoutLinks(handle_.get(), path, flags));
  RETURN_IF_ERROR(Check(file.get(), "open", path));
  return file;
}

absl::StatusOr<Tree> Tree::Open(const std::string& real_path) {
  Handle folder(OpenWithoutLinks(AT_FDCWD, real_path, O_RDONLY | O_DIRECTORY));
  RETURN_IF_ERROR(CheckCall(folder.get(), "open ", real_path));
  return Tree(std::move(folder), real_path);
}

absl::StatusOr<Tree> Tree::Subtree(const std::string& path) const {
  ASSIGN_OR_RETURN(Handle folder, OpenAt(path, O_RDONLY | O_DIRECTORY));
  return Tree(std::move(folder), JoinPath(path_, path));
}

absl::StatusOr<Entry> Tree::Inspect(const std::string& path) const {
  const Handle file(OpenWithoutLinks(handle_.get(), path, O_PATH));
  Entry entry;
  if (!file.valid() && errno == ENOENT) return entry;
  struct stat info{};
  RETURN_IF_ERROR(
      Check(file.valid() ? fstat(file.get(), &info) : -1, "look at", path));
  entry.set_type(TypeOf(info.st_mode));
  entry.set_mode(KeptMode(info));
  if (!IsFolder(entry)) entry.set_size(info.st_size);
  entry.set_inode(info.st_ino);
  entry.set_links(info.st_nlink);
  entry.set_modified_ns(Nanoseconds(info.st_mtim));
  entry.set_changed_ns(Nanoseconds(info.st_ctim));
  entry.set_whiteout(S_ISCHR(info.st_mode) && info.st_rdev == 0);
  return entry;
}

absl::StatusOr<bool> Tree::IsOpaque(const std::string& folder) const {
  ASSIGN_OR_RETURN(const Handle open, OpenAt(folder, O_RDONLY | O_DIRECTORY));
  char value = 0;
  const ssize_t size = fgetxattr(open.get(), "user.overlay.opaque", &value, 1);
  if (size < 0 && (errno == ENODATA || errno == ENOTSUP)) return false;
  RETURN_IF_ERROR(Check(size, "read the attributes of", folder));
  return value == 'y';
}

absl::StatusOr<Handle> Tree::OpenRegular(const std::string& path) const {
  ASSIGN_OR_RETURN(Handle file, OpenAt(path, O_RDONLY | O_NONBLOCK | O_NOCTTY));
  ASSIGN_OR_RETURN(const FileInfo info, Stat(file));
  if (info.type == FileType::kRegular) return file;
  return absl::FailedPreconditionError(
      absl::StrCat(path_, "/", path, " is no regular file"));
}

absl::StatusOr<std::string> Tree::Read(const std::string& path,
                                       size_t limit) const {
  ASSIGN_OR_RETURN(const Handle link, OpenAt(path, O_PATH));
  char text[PATH_MAX];
  const ssize_t size = readlinkat(link.get(), "", text, sizeof text);
  if (size >= 0) return std::string(text, size);
  ASSIGN_OR_RETURN(const Handle file, OpenRegular(path));
  return ReadToEnd(file, limit);
}

bool Tree::HasSameContent(const std::string& path, const Tree& other) const {
  if (const auto small = Read(path, kBlockBytes); small.ok()) {
    return small == other.Read(path, kBlockBytes);
  }
  absl::StatusOr<Handle> ours = OpenRegular(path);
  absl::StatusOr<Handle> theirs = other.OpenRegular(path);
  return ours.ok() && theirs.ok() &&
         disk::HaveSameContent(disk::File(*std::move(ours)),
                               disk::File(*std::move(theirs)), {})
             .value_or(false);
}

absl::Status Tree::MakeFolder(const std::string& path, uint32_t mode) const {
  const OpenParent parent(*this, path);
  RETURN_IF_ERROR(parent.status());
  RETURN_IF_ERROR(
      Check(mkdirat(parent.folder(), parent.name(), 0700), "make", path));
  return SetMode(path, mode);
}

absl::Status Tree::Remove(const std::string& path, bool folder) const {
  const OpenParent parent(*this, path);
  RETURN_IF_ERROR(parent.status());
  return Check(
      unlinkat(parent.folder(), parent.name(), folder ? AT_REMOVEDIR : 0),
      "remove", path);
}

absl::Status Tree::MoveIn(const Tree& from, const std::string& name,
                          const std::string& path, bool replace) const {
  const OpenParent parent(*this, path);
  RETURN_IF_ERROR(parent.status());
  const auto move = [&](unsigned flags) {
    return renameat2(from.handle_.get(), name.c_str(), parent.folder(),
                     parent.name(), flags);
  };
  int result = move(replace ? 0 : RENAME_NOREPLACE);
  // Some file systems do not know the flag.
  if (result < 0 && errno == EINVAL) result = move(0);
  return Check(result, "write", path);
}

// Each folder is moved up to the top before it is emptied, so that neither
// paths nor descriptors grow with the depth.
absl::Status Tree::RemoveAll(const std::string& name) const {
  ASSIGN_OR_RETURN(const Entry entry, Inspect(name));
  if (!Exists(entry)) return absl::OkStatus();
  if (!IsFolder(entry)) return Remove(name, false);
  RETURN_IF_ERROR(SetMode(name, 0700));
  ASSIGN_OR_RETURN(const Tree top, Subtree(name));
  std::vector<std::string> folders = {"."};
  while (!folders.empty()) {
    const std::string current = std::move(folders.back());
    folders.pop_back();
    ASSIGN_OR_RETURN(const Tree folder, top.Subtree(current));
    ASSIGN_OR_RETURN(const auto listing, workspace::ListFolder(folder.path()));
    for (const workspace::Listing::Entry& found : listing.entries) {
      if (found.type != FileType::kDirectory) {
        RETURN_IF_ERROR(folder.Remove(found.name, false));
        continue;
      }
      RETURN_IF_ERROR(folder.SetMode(found.name, 0700));
      folders.push_back(current == "." ? found.name
                                       : absl::StrCat("gone-", found.inode));
      if (current == ".") continue;
      RETURN_IF_ERROR(top.MoveIn(folder, found.name, folders.back(), false));
    }
    if (current != ".") RETURN_IF_ERROR(top.Remove(current, true));
  }
  return Remove(name, true);
}

absl::Status Tree::SetMode(const std::string& path, uint32_t mode) const {
  ASSIGN_OR_RETURN(const Handle file, OpenAt(path, O_PATH));
  struct stat info{};
  RETURN_IF_ERROR(Check(fstat(file.get(), &info), "look at", path));
  if (S_ISLNK(info.st_mode) || KeptMode(info) == mode) {
    return absl::OkStatus();
  }
  const mode_t kept = S_ISDIR(info.st_mode) ? info.st_mode & 06000 : 0;
  return Check(ChangeMode(file, mode | kept), "change the mode of", path);
}

absl::Status Tree::CopyIn(const Tree& from, const std::string& path,
                          const Entry& entry, const std::string& name,
                          const std::stop_token& stop) const {
  if (!IsRegular(entry)) {
    ASSIGN_OR_RETURN(const std::string text, from.Read(path, PATH_MAX));
    return Check(symlinkat(text.c_str(), handle_.get(), name.c_str()), "make",
                 name);
  }
  ASSIGN_OR_RETURN(Handle opened, from.OpenRegular(path));
  const disk::File original(std::move(opened));
  ASSIGN_OR_RETURN(const disk::Metadata found, original.Inspect());
  if (found.size != entry.size()) {
    return absl::DataLossError("the stage's copy is damaged");
  }
  const disk::File copy(
      Handle(openat(handle_.get(), name.c_str(),
                    O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
  RETURN_IF_ERROR(Check(copy.handle().get(), "make", name));
  RETURN_IF_ERROR(disk::CopyContent(original, copy, found.size, stop));
  RETURN_IF_ERROR(copy.SetTimes(found));
  return copy.SetMode(entry.mode());
}

absl::Status Tree::Store(const std::string& name,
                         absl::string_view content) const {
  const std::string draft = name + ".draft";
  const Handle file(
      openat(handle_.get(), draft.c_str(),
             O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
  RETURN_IF_ERROR(Check(file.get(), "make", draft));
  RETURN_IF_ERROR(WriteAll(file.get(), content));
  RETURN_IF_ERROR(Check(fsync(file.get()), "write", draft));
  RETURN_IF_ERROR(MoveIn(*this, draft, name, true));
  return Flush(".");
}

absl::Status Tree::Flush(const std::string& path) const {
  const absl::StatusOr<Handle> file = OpenAt(path, O_RDONLY | O_NONBLOCK);
  if (absl::IsNotFound(file.status())) return absl::OkStatus();
  return file.ok() ? Check(fsync(file->get()), "write", path) : FlushAll();
}

absl::Status Tree::FlushAll() const {
  return Check(syncfs(handle_.get()), "write", "");
}

bool Tree::TryLock(Lock kind) const {
  return flock(handle_.get(), LockOperation(kind) | LOCK_NB) == 0;
}

absl::Status Tree::AwaitLock(Lock kind) const {
  return Check(TEMP_FAILURE_RETRY(flock(handle_.get(), LockOperation(kind))),
               "lock", "");
}

// Files are stamped by a clock that moves in steps of some milliseconds.
absl::Time DivideFileTimes() {
  const auto read = [](clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return absl::TimeFromTimespec(now);
  };
  const absl::Time now = read(CLOCK_REALTIME);
  for (int i = 0; i < 100 && read(CLOCK_REALTIME_COARSE) <= now; ++i) {
    absl::SleepFor(absl::Microseconds(500));
  }
  return now;
}

}  // namespace bailiff::stage
