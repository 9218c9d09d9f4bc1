#include "sandbox/linux/launcher/home.h"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include <cstdio>
#include <string>

#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/linux/launcher/descriptors.h"

namespace bailiff {
namespace {

// By renaming, so that a command that shares the home never reads half a file.
absl::Status ReplaceFile(const Handle& home, const internal::SeedFile& seed) {
  ASSIGN_OR_RETURN(const Handle folder,
                   MakeFolders(home, DirName(seed.name())));
  uint64_t unique = 0;
  RETURN_IF_ERROR(CheckCall(getrandom(&unique, sizeof unique, 0), "getrandom"));
  const std::string draft = absl::StrCat(".bailiff-", unique);
  const std::string name(BaseName(seed.name()));
  ASSIGN_OR_RETURN(
      const Handle file,
      Handle::Adopt(openat(folder.get(), draft.c_str(),
                           O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
                    "write in the home"));
  absl::Status status = WriteAll(file.get(), seed.content());
  if (status.ok()) {
    status = CheckCall(
        renameat(folder.get(), draft.c_str(), folder.get(), name.c_str()),
        "write ~/", seed.name());
  }
  if (!status.ok()) unlinkat(folder.get(), draft.c_str(), 0);
  return status;
}

}  // namespace

const internal::Grant* FindHomeGrant(const internal::SandboxSpec& spec) {
  for (const internal::Grant& grant : spec.grants()) {
    if (grant.path() == spec.home()) return &grant;
  }
  return nullptr;
}

bool OwnsHome(const internal::SandboxSpec& spec) {
  const internal::Grant* grant = FindHomeGrant(spec);
  return grant == nullptr || (grant->kind() == internal::Grant::WRITE &&
                              grant->source() != grant->path());
}

absl::Status SeedHome(const internal::SandboxSpec& spec, const Handle& home) {
  for (const internal::SeedFile& seed : spec.home_files()) {
    RETURN_IF_ERROR(ReplaceFile(home, seed));
  }
  return absl::OkStatus();
}

absl::StatusOr<Handle> MakeFolders(const Handle& root, absl::string_view path) {
  absl::StatusOr<Handle> found = OpenExactly(root, path);
  if (!absl::IsNotFound(found.status()) || DirName(path) == path) return found;
  ASSIGN_OR_RETURN(const Handle parent, MakeFolders(root, DirName(path)));
  const std::string name(BaseName(path));
  if (mkdirat(parent.get(), name.c_str(), 0755) < 0 && errno != EEXIST) {
    return ErrnoError("make ", path);
  }
  return OpenExactly(parent, name);
}

}  // namespace bailiff
