#ifndef BAILIFF_SERVICES_FILES_REPLACEMENT_H_
#define BAILIFF_SERVICES_FILES_REPLACEMENT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/fs/new_file.h"
#include "services/files/call.h"

namespace bailiff::file_ops {

// Gives a file new content in one step, and yet keeps its inode, which is what
// a watcher follows. A new file takes the name, the original is rewritten under
// a scratch name, and then takes its own again. So the name never leads to a
// file that is being written. Errors do not name the node.
class Replacement {
 public:
  // Does all that needs room on the disk, and changes nothing. `call` and
  // `content` must outlive this. Without `mode` the file keeps its own.
  static absl::StatusOr<std::unique_ptr<Replacement>> Prepare(
      const Call& call, Node node, absl::string_view content,
      std::optional<uint32_t> mode = std::nullopt);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  // From here on the name has the new content.
  absl::Status Swap(bool only_if_unchanged);
  // After `Swap`, even one that failed. `old_content` serves where the file
  // system has no hard links.
  absl::Status TakeBack(absl::string_view old_content);
  // After `Swap`. The original stays as it is if it has other names, which the
  // policy has not judged, or if somebody still has it open at `deadline`.
  void RestoreInode(absl::Time deadline);

  // By `SteadyNow`.
  static absl::Time DeadlineForReaders();

 private:
  Replacement(const Call& call, Node node, absl::string_view content,
              uint32_t mode, fs::NewFile made);

  bool MayRewrite() const;
  absl::StatusOr<fs::File> RewriteOriginal(absl::Time deadline) const;

  const Call& call_;
  const Node node_;
  const absl::string_view content_;
  const uint32_t mode_;
  fs::NewFile made_;
  // Of `made_`, once it has the name.
  std::optional<fs::Metadata> published_;
  // The original's scratch name, if it has one.
  std::string aside_;
};

// Makes a file whole or not at all, in a folder that exists. Without `mode` the
// umask applies.
absl::Status CreateWhole(const Call& call, const Node& node,
                         absl::string_view content,
                         std::optional<uint32_t> mode, bool executable = false);

// False where the system does not tell.
bool IsOpenElsewhere(const fs::File& file);

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_REPLACEMENT_H_
