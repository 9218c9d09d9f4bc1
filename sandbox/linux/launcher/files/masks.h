#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_MASKS_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_MASKS_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "absl/status/statusor.h"
#include "base/file.h"
#include "base/handle.h"
#include "sandbox/linux/launcher/files/stand_ins.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// Covers hidden and protected files with mounts, and keeps them covered.
class Masks {
 public:
  // `backstage` is a writable folder that no command can reach.
  static absl::StatusOr<Masks> Create(Handle root, Handle backstage,
                                      StandIns stand_ins);

  // The first masks. Beside a broker they only keep up appearances, so few are
  // made, and nothing is pinned.
  absl::Status CoverAll(const internal::SandboxSpec& spec, bool beside_broker);

  // A path that does not exist is remembered, and is no error.
  absl::Status Cover(const internal::Mask& mask);

  // A mount falls off when the host replaces the file beneath it.
  absl::Status CoverAgain();

  // Keeps the folders above `path` from being renamed or removed, which would
  // free the path for another file.
  absl::Status PinParents(absl::string_view path);

  const std::set<FileId>& covers() const { return covers_; }
  const StandIns& stand_ins() const { return stand_ins_; }

 private:
  absl::Status Apply(const internal::Mask& mask);
  absl::StatusOr<Handle> MakeCover(const internal::Mask& mask, bool folder);
  absl::Status Pin(const Handle& folder);

  Handle root_;
  Handle backstage_;
  Handle sealed_file_;
  Handle sealed_folder_;
  StandIns stand_ins_;
  std::set<FileId> covers_;
  size_t nodes_made_ = 0;
  bool beside_broker_ = false;
  // By path, so a folder comes before its content.
  std::map<std::string, internal::Mask> masks_;
  // Device, inode and creation time: a removed folder's inode is used again.
  std::set<std::tuple<uint64_t, uint64_t, int64_t, uint32_t>> pinned_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_MASKS_H_
