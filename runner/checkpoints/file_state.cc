#include "runner/checkpoints/file_state.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/fs/copy.h"
#include "base/fs/linux_calls.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/git/git_index.h"

namespace bailiff::checkpoint {
namespace {

constexpr uint64_t kLargestIndex = uint64_t{256} << 20;
// A set-user-ID bit is never given back: the content may be a command's.
constexpr uint32_t kRestoredBits = 03777;

thread_local OpenFolders* open_folders = nullptr;

std::string PathIn(const fs::Directory& folder, const std::string& name) {
  return JoinPath(fs::ProcPath(folder.handle()), name);
}

// While this lasts, the owner has these rights to a file or folder.
class LentRights {
 public:
  LentRights(const fs::Directory& folder, const std::string& name,
             mode_t rights)
      : file_(openat(folder.handle().get(), name.c_str(),
                     O_PATH | O_NOFOLLOW | O_CLOEXEC)) {
    struct stat info{};
    if (fstat(file_.get(), &info) == 0 && !S_ISLNK(info.st_mode) &&
        (info.st_mode & rights) != rights &&
        chmod(fs::ProcPath(file_).c_str(), info.st_mode | rights) == 0) {
      mode_ = info.st_mode;
    }
  }
  LentRights(const LentRights&) = delete;
  LentRights& operator=(const LentRights&) = delete;
  ~LentRights() {
    if (mode_) chmod(fs::ProcPath(file_).c_str(), *mode_);
  }

 private:
  Handle file_;
  std::optional<mode_t> mode_;
};

std::map<std::string, std::string> AttributesOf(const fs::Directory& folder,
                                                const std::string& name) {
  constexpr size_t kLargest = size_t{64} << 10;
  const std::string path = PathIn(folder, name);
  if (llistxattr(path.c_str(), nullptr, 0) <= 0) return {};
  std::string names(kLargest, '\0');
  names.resize(
      std::max<ssize_t>(llistxattr(path.c_str(), names.data(), kLargest), 0));
  std::map<std::string, std::string> all;
  std::string value(kLargest, '\0');
  for (const absl::string_view one : absl::StrSplit(names, '\0')) {
    if (!absl::StartsWith(one, "user.") &&
        !absl::StartsWith(one, "system.posix_acl_")) {
      continue;
    }
    const std::string key(one);
    const auto read = [&] {
      return lgetxattr(path.c_str(), key.c_str(), value.data(), kLargest);
    };
    ssize_t size = read();
    if (size < 0 && errno == EACCES) {
      const LentRights lent(folder, name, S_IRUSR);
      size = read();
    }
    if (size >= 0) all[key] = value.substr(0, size);
  }
  return all;
}

absl::StatusOr<State> StateIn(const fs::Directory& folder,
                              const std::string& name, Attributes attributes) {
  struct stat info{};
  RETURN_IF_ERROR(fs::Checked(fstatat(folder.handle().get(), name.c_str(),
                                      &info, AT_SYMLINK_NOFOLLOW)));
  State state;
  state.set_type(S_ISREG(info.st_mode)   ? v1::StagedFile::REGULAR
                 : S_ISDIR(info.st_mode) ? v1::StagedFile::FOLDER
                 : S_ISLNK(info.st_mode) ? v1::StagedFile::SYMLINK
                                         : v1::StagedFile::SPECIAL);
  state.set_mode(info.st_mode);
  if (IsRegular(state)) state.set_size(info.st_size);
  state.set_device(info.st_dev);
  state.set_inode(info.st_ino);
  state.set_links(info.st_nlink);
  state.set_modified_ns(
      absl::ToUnixNanos(absl::TimeFromTimespec(info.st_mtim)));
  state.set_changed_ns(absl::ToUnixNanos(absl::TimeFromTimespec(info.st_ctim)));
  state.set_user(info.st_uid);
  state.set_group(info.st_gid);
  if (S_ISLNK(info.st_mode)) {
    ASSIGN_OR_RETURN(*state.mutable_link_text(), folder.ReadLink(name));
  }
  if (attributes == Attributes::kNo) return state;
  for (const auto& [key, value] : AttributesOf(folder, name)) {
    state.add_attributes(key);
    state.add_attributes(value);
  }
  return state;
}

// A file system may not have them, so none of this fails an undo.
void SetAttributes(const fs::Directory& folder, const std::string& name,
                   const State& now, const State& like) {
  const std::string path = PathIn(folder, name);
  const LentRights lent(folder, name, S_IWUSR);
  for (int i = 0; i < now.attributes_size(); i += 2) {
    lremovexattr(path.c_str(), now.attributes(i).c_str());
  }
  // Backwards, since an access list may take the right to set the others.
  for (int i = like.attributes_size() - 2; i >= 0; i -= 2) {
    const std::string& value = like.attributes(i + 1);
    lsetxattr(path.c_str(), like.attributes(i).c_str(), value.data(),
              value.size(), 0);
  }
}

absl::Status DressIn(const fs::Directory& folder, const std::string& name,
                     const State& like) {
  ASSIGN_OR_RETURN(const State now, StateIn(folder, name, Attributes::kYes));
  if (now.type() != like.type()) return absl::NotFoundError("it was replaced");
  if (HaveSameMetadata(now, like)) return absl::OkStatus();
  const int at = folder.handle().get();
  uint32_t mode = like.mode() & kRestoredBits;
  if ((now.user() != like.user() || now.group() != like.group()) &&
      fchownat(at, name.c_str(), like.user(), like.group(),
               AT_SYMLINK_NOFOLLOW) < 0 &&
      fchownat(at, name.c_str(), -1, like.group(), AT_SYMLINK_NOFOLLOW) < 0) {
    // Another group must not get what the old one was allowed.
    mode &= ~(S_IRWXG | S_ISGID) | (mode & S_IRWXO) << 3;
  }
  if (!std::ranges::equal(now.attributes(), like.attributes())) {
    SetAttributes(folder, name, now, like);
  }
  if (!IsFolder(like)) {
    const absl::Time time = absl::FromUnixNanos(like.modified_ns());
    const timespec times[] = {{.tv_nsec = UTIME_OMIT}, absl::ToTimespec(time)};
    RETURN_IF_ERROR(fs::CheckedModeChange(
        utimensat(at, name.c_str(), times, AT_SYMLINK_NOFOLLOW)));
  }
  const Handle file(openat(at, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  ASSIGN_OR_RETURN(const FileInfo info, Stat(file));
  if (info.type == FileType::kSymlink) return absl::OkStatus();
  return fs::CheckedModeChange(chmod(fs::ProcPath(file).c_str(), mode));
}

}  // namespace

UnlockedWay::UnlockedWay(absl::string_view folder) {
  absl::StatusOr<fs::Directory> next = fs::Directory::Open("/");
  for (const absl::string_view part :
       absl::StrSplit(folder, '/', absl::SkipEmpty())) {
    if (!next.ok()) break;
    const fs::Directory& above = folders_.emplace_back(*std::move(next));
    next = above.OpenDirectory(std::string(part));
    if (absl::IsPermissionDenied(next.status())) {
      unlocked_.emplace_back(above);
      next = above.OpenDirectory(std::string(part));
    }
  }
  status_ = absl::IsFailedPrecondition(next.status())
                ? absl::NotFoundError("its folder has gone")
                : next.status();
  if (next.ok())
    unlocked_.emplace_back(folders_.emplace_back(*std::move(next)));
}

OpenFolders::OpenFolders() : outer_(std::exchange(open_folders, this)) {}

OpenFolders::~OpenFolders() { open_folders = outer_; }

absl::StatusOr<std::shared_ptr<const fs::Directory>> OpenFolders::Open(
    absl::string_view path) {
  auto* const latest = open_folders ? &open_folders->latest_ : nullptr;
  if (latest != nullptr) {
    if ((*latest)[0].first != path) std::swap((*latest)[0], (*latest)[1]);
    if ((*latest)[0].first == path) return (*latest)[0].second;
  }
  ASSIGN_OR_RETURN(fs::Directory opened,
                   fs::Directory::Open(std::string(path)));
  auto folder = std::make_shared<const fs::Directory>(std::move(opened));
  if (latest != nullptr) (*latest)[0] = {std::string(path), folder};
  return folder;
}

absl::Status At(const std::string& path, AtEntry use) {
  const auto folder = OpenFolders::Open(DirName(path));
  if (absl::IsFailedPrecondition(folder.status())) {
    return absl::NotFoundError("its folder has gone");
  }
  absl::Status status = folder.ok() ? use(**folder, std::string(BaseName(path)))
                                    : folder.status();
  if (!absl::IsPermissionDenied(status)) return status;
  const UnlockedWay way(DirName(path));
  RETURN_IF_ERROR(way.status());
  return use(way.end(), std::string(BaseName(path)));
}

absl::StatusOr<State> Inspect(const std::string& path, Attributes attributes) {
  State state;
  const absl::Status status =
      At(path, [&](const auto& folder, const auto& name) -> absl::Status {
        ASSIGN_OR_RETURN(state, StateIn(folder, name, attributes));
        return absl::OkStatus();
      });
  // A name that is too long names nothing.
  if (absl::IsNotFound(status) || absl::IsInvalidArgument(status)) {
    return State();
  }
  RETURN_IF_ERROR(status);
  return state;
}

absl::StatusOr<std::vector<fs::ListedEntry>> ListAt(const std::string& path) {
  std::vector<fs::ListedEntry> entries;
  RETURN_IF_ERROR(At(JoinPath(path, "."),
                     [&](const auto& folder, const auto&) -> absl::Status {
                       ASSIGN_OR_RETURN(entries, folder.List());
                       return absl::OkStatus();
                     }));
  return entries;
}

absl::StatusOr<fs::File> OpenAnyway(const std::string& path,
                                    fs::Access access) {
  fs::File file;
  RETURN_IF_ERROR(
      At(path, [&](const auto& folder, const auto& name) -> absl::Status {
        absl::StatusOr<fs::File> opened = folder.OpenFile(name, access);
        if (absl::IsPermissionDenied(opened.status())) {
          const LentRights lent(folder, name, S_IRUSR | S_IWUSR);
          opened = folder.OpenFile(name, access);
        }
        ASSIGN_OR_RETURN(file, std::move(opened));
        return absl::OkStatus();
      }));
  return file;
}

// The kernel gives no read lease on such a file. A writer that comes while the
// lease is held would send this process SIGIO, which ends it. SIGURG is
// ignored.
bool IsBeingWritten(const fs::File& file) {
  const int descriptor = file.handle().get();
  if (fcntl(descriptor, F_SETSIG, SIGURG) < 0) return false;
  if (fcntl(descriptor, F_SETLEASE, F_RDLCK) < 0) return errno == EAGAIN;
  fcntl(descriptor, F_SETLEASE, F_UNLCK);
  return false;
}

bool IsBeingWritten(const std::string& path) {
  const absl::StatusOr<fs::File> file = OpenAnyway(path, fs::Access::kRead);
  return file.ok() && IsBeingWritten(*file);
}

std::optional<uint64_t> FingerprintOf(const fs::File& file,
                                      const std::string& known_as) {
  const bool index = IsGitIndexPath(known_as);
  const uint64_t size = file.Inspect().value_or(fs::Metadata()).size;
  if (size > (index ? kLargestIndex : kLargestFingerprinted)) {
    return std::nullopt;
  }
  std::string bytes(size, '\0');
  if (file.ReadAt(0, bytes).value_or(SIZE_MAX) != size) return std::nullopt;
  if (index) {
    auto gist = GistOfGitIndex(bytes, std::string(DirName(known_as)));
    if (gist.ok()) bytes = *std::move(gist);
  }
  return uint64_t{bytes.size()} << 32 |
         crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::optional<uint64_t> FingerprintOf(const std::string& path,
                                      const std::string& known_as) {
  const absl::StatusOr<fs::File> file = OpenAnyway(path, fs::Access::kRead);
  return file.ok() ? FingerprintOf(*file, known_as) : std::nullopt;
}

absl::StatusOr<State> Examine(const std::string& path,
                              const std::string& known_as) {
  ASSIGN_OR_RETURN(State state, Inspect(path, Attributes::kYes));
  if (!IsRegular(state)) return state;
  if (const auto fingerprint = FingerprintOf(path, known_as)) {
    state.set_fingerprint(*fingerprint);
  }
  return state;
}

bool Matches(const State& then, const State& now, const std::string& content,
             const std::string& known_as) {
  if (then.unknown() || then.type() != now.type()) return false;
  if (!Exists(now) || IsFolder(now)) return true;
  if (!IsRegular(now)) {
    return then.link_text() == now.link_text() && then.mode() == now.mode();
  }
  // Git gives its index a new mode too.
  if (((then.mode() ^ now.mode()) & kRestoredBits) != 0 &&
      !IsGitIndexPath(known_as)) {
    return false;
  }
  const bool alike =
      then.size() == now.size() && then.modified_ns() == now.modified_ns();
  if (!then.has_fingerprint()) return alike;
  return (alike && then.inode() == now.inode() &&
          then.changed_ns() == now.changed_ns()) ||
         FingerprintOf(content, known_as) == then.fingerprint();
}

bool HaveSameMetadata(const State& a, const State& b) {
  return a.mode() == b.mode() && a.user() == b.user() &&
         a.group() == b.group() &&
         std::ranges::equal(a.attributes(), b.attributes()) &&
         (IsFolder(a) || a.modified_ns() == b.modified_ns());
}

bool HaveSameBytes(const std::string& a, const std::string& b) {
  const absl::StatusOr<fs::File> one = OpenAnyway(a, fs::Access::kRead);
  const absl::StatusOr<fs::File> other = OpenAnyway(b, fs::Access::kRead);
  return one.ok() && other.ok() &&
         fs::HaveSameContent(*one, *other, {}).value_or(false);
}

absl::Status CopyTo(const std::string& from, const std::string& to,
                    const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const State state, Inspect(from));
  if (!Exists(state)) return absl::NotFoundError("No such file or directory");
  fs::File source;
  fs::Metadata like;
  if (IsRegular(state)) {
    ASSIGN_OR_RETURN(source, OpenAnyway(from, fs::Access::kRead));
    ASSIGN_OR_RETURN(like, source.Inspect());
    like.mode = 0600;
  }
  return At(to, [&](const fs::Directory& folder, const std::string& name) {
    if (IsRegular(state)) {
      return fs::CopyRegular(source, like, {folder, name}, fs::Durable::kNo,
                             stop);
    }
    if (S_ISLNK(state.mode())) {
      return folder.MakeSymlink(name, state.link_text());
    }
    if (!S_ISFIFO(state.mode()) && !S_ISSOCK(state.mode())) {
      return absl::FailedPreconditionError("a device cannot be copied");
    }
    return fs::Checked(mknodat(folder.handle().get(), name.c_str(),
                               (state.mode() & S_IFMT) | 0600, 0));
  });
}

absl::Status LinkTo(const std::string& from, const fs::Directory& folder,
                    const std::string& name) {
  return At(from, [&](const fs::Directory& own, const std::string& own_name) {
    return fs::Checked(linkat(own.handle().get(), own_name.c_str(),
                              folder.handle().get(), name.c_str(), 0));
  });
}

absl::Status RenameTo(const std::string& from, const std::string& to) {
  return At(from, [&](const fs::Directory& own, const std::string& own_name) {
    return At(to, [&](const fs::Directory& folder, const std::string& name) {
      const auto rename = [&] {
        return own.Rename(own_name, folder, name, fs::Overwrite::kNo);
      };
      absl::Status renamed = rename();
      if (!absl::IsPermissionDenied(renamed)) return renamed;
      // A folder has to be writable to get another parent.
      const LentRights lent(own, own_name, S_IWUSR);
      return rename();
    });
  });
}

absl::Status Dress(const std::string& path, const State& like) {
  return At(path, [&](const fs::Directory& folder, const std::string& name) {
    return DressIn(folder, name, like);
  });
}

}  // namespace bailiff::checkpoint
