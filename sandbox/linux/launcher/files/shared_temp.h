#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_SHARED_TEMP_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_SHARED_TEMP_H_

#include <string>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "sandbox/linux/wire/wire.pb.h"

namespace bailiff {

// With namespaces the launcher's root holds these three folders and a link to
// the host's /proc. Each init starts from a copy of it.
inline constexpr char kHostRoot[] = "/host";
inline constexpr char kSharedTemp[] = "/temp";
inline constexpr char kNewRoot[] = "/new";

// The temporary folder that one runner's commands share: a tmpfs that only the
// launcher's namespace holds, or without namespaces a folder of the host's.
class SharedTemp {
 public:
  // `shared`, if valid, is another launcher's `Share`.
  static absl::StatusOr<SharedTemp> Create(const wire::LauncherSetup& setup,
                                           const Handle& proc, Handle shared);

  absl::StatusOr<Handle> Share() const;

  // Without namespaces only. Each sandbox's home goes beside the folder.
  std::string Folder() const;
  std::string HomeFor(const std::string& sandbox) const;
  void RemoveHome(const std::string& sandbox) const;
  // Removes the folder unless another launcher still uses it.
  void Release();

 private:
  absl::Status MakeFolder(const wire::LauncherSetup& setup,
                          const Handle& shared);

  std::string base_;
  Handle lock_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_SHARED_TEMP_H_
