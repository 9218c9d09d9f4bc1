#include "sandbox/linux/launcher/files/home.h"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/linux/launcher/descriptors.h"

namespace bailiff {
namespace {

absl::StatusOr<std::string> WithRandomEnding(absl::string_view name) {
  uint64_t unique = 0;
  RETURN_IF_ERROR(CheckCall(getrandom(&unique, sizeof unique, 0), "getrandom"));
  return absl::StrCat(name, absl::Hex(unique));
}

absl::Status Displace(const Handle& folder, const std::string& name) {
  ASSIGN_OR_RETURN(const std::string aside,
                   WithRandomEnding(name + ".displaced-"));
  // Another sandbox may have been quicker.
  if (renameat(folder.get(), name.c_str(), folder.get(), aside.c_str()) == 0 ||
      errno == ENOENT) {
    return absl::OkStatus();
  }
  return ErrnoError("move aside ", name);
}

bool HasEntry(const Handle& folder, const std::string& name, mode_t type,
              const std::string& link_text) {
  if (type == S_IFLNK) {
    char text[PATH_MAX];
    const ssize_t size =
        readlinkat(folder.get(), name.c_str(), text, sizeof text);
    return size > 0 && absl::string_view(text, size) == link_text;
  }
  struct stat info{};
  return fstatat(folder.get(), name.c_str(), &info, AT_SYMLINK_NOFOLLOW) == 0 &&
         (info.st_mode & S_IFMT) == type;
}

bool IsSeeded(const internal::SandboxSpec& spec, absl::string_view name) {
  return std::ranges::any_of(
      spec.seeds(), [&](const auto& seed) { return seed.name() == name; });
}

// Moves aside all that is at or beneath `path`, but seeds and empty files.
absl::Status ClearSealed(const internal::SandboxSpec& spec, const Handle& home,
                         const std::string& path, bool folder) {
  ASSIGN_OR_RETURN(const Handle parent, MakeFolders(home, DirName(path)));
  const std::string name(BaseName(path));
  if (!folder) {
    const auto info = StatNoFollow(JoinPath(PathOf(parent), name));
    const bool harmless = info.ok() && info->type == FileType::kRegular &&
                          (info->size == 0 || IsSeeded(spec, path));
    return !info.ok() || harmless ? absl::OkStatus() : Displace(parent, name);
  }
  ASSIGN_OR_RETURN(const Handle inside, MakeFolders(parent, name));
  ASSIGN_OR_RETURN(const auto entries, ListDirectory(PathOf(inside)));
  for (const DirectoryEntry& entry : entries) {
    if (absl::StrContains(entry.name, ".displaced-") ||
        absl::StartsWith(entry.name, ".bailiff-")) {
      continue;
    }
    RETURN_IF_ERROR(ClearSealed(spec, home, JoinPath(path, entry.name), false));
  }
  return absl::OkStatus();
}

}  // namespace

const internal::Grant* FindGrant(const internal::SandboxSpec& spec,
                                 absl::string_view path) {
  for (const internal::Grant& grant : spec.grants()) {
    if (grant.path() == path) return &grant;
  }
  return nullptr;
}

bool IsPrivate(const internal::Grant& grant) {
  return grant.kind() == internal::Grant::WRITE &&
         grant.source() != grant.path();
}

bool OwnsHome(const internal::SandboxSpec& spec) {
  const internal::Grant* grant = FindGrant(spec, spec.home());
  return grant == nullptr || IsPrivate(*grant);
}

bool IsSealed(const internal::SandboxSpec& spec, absl::string_view name) {
  return std::ranges::any_of(spec.sealed(), [&](const std::string& sealed) {
    return IsWithin(name, absl::StripSuffix(sealed, "/"));
  });
}

// By renaming, so that a command that shares the home never reads half a file.
absl::StatusOr<Handle> WriteSeed(const Handle& folder,
                                 const internal::SeedFile& seed) {
  ASSIGN_OR_RETURN(const Handle parent,
                   MakeFolders(folder, DirName(seed.name())));
  ASSIGN_OR_RETURN(const std::string draft, WithRandomEnding(".bailiff-"));
  const std::string name(BaseName(seed.name()));
  ASSIGN_OR_RETURN(
      Handle file,
      Handle::Adopt(openat(parent.get(), draft.c_str(),
                           O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
                    "write in the home"));
  absl::Status status = WriteAll(file.get(), seed.content());
  if (HasEntry(parent, name, S_IFDIR, ""))
    status.Update(Displace(parent, name));
  if (status.ok()) {
    status = CheckCall(
        renameat(parent.get(), draft.c_str(), parent.get(), name.c_str()),
        "write ", seed.name());
  }
  if (status.ok()) return file;
  unlinkat(parent.get(), draft.c_str(), 0);
  return status;
}

absl::Status SeedHome(const internal::SandboxSpec& spec, const Handle& home,
                      bool mounts) {
  for (const std::string& name : spec.sealed()) {
    if (mounts || IsAbsolute(name)) continue;
    RETURN_IF_ERROR(
        ClearSealed(spec, home, CleanPath(name), name.ends_with('/')));
  }
  for (const internal::SeedFile& seed : spec.seeds()) {
    if (IsAbsolute(seed.name()) || (mounts && IsSealed(spec, seed.name()))) {
      continue;
    }
    RETURN_IF_ERROR(WriteSeed(home, seed).status());
  }
  return absl::OkStatus();
}

absl::Status MakeEntry(const Handle& folder, const std::string& name,
                       mode_t type, const std::string& link_text) {
  const auto make = [&] {
    const int made =
        type == S_IFLNK
            ? symlinkat(link_text.c_str(), folder.get(), name.c_str())
        : type == S_IFDIR ? mkdirat(folder.get(), name.c_str(), 0755)
                          : mknodat(folder.get(), name.c_str(), type | 0600, 0);
    if (made == 0) return absl::OkStatus();
    absl::Status failure = ErrnoError("make ", name);
    return HasEntry(folder, name, type, link_text) ? absl::OkStatus() : failure;
  };
  absl::Status made = make();
  if (!absl::IsAlreadyExists(made)) return made;
  RETURN_IF_ERROR(Displace(folder, name));
  return make();
}

absl::StatusOr<Handle> MakeFolders(const Handle& root, absl::string_view path) {
  absl::StatusOr<Handle> found = OpenExactly(root, path);
  if (DirName(path) == path ||
      (found.ok() && HasEntry(*found, ".", S_IFDIR, ""))) {
    return found;
  }
  ASSIGN_OR_RETURN(const Handle parent, MakeFolders(root, DirName(path)));
  const std::string name(BaseName(path));
  RETURN_IF_ERROR(MakeEntry(parent, name, S_IFDIR));
  return OpenExactly(parent, name);
}

}  // namespace bailiff
