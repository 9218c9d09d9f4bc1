#ifndef BAILIFF_SERVICES_STAGES_FILES_AT_START_H_
#define BAILIFF_SERVICES_STAGES_FILES_AT_START_H_

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "services/stages/manifest.pb.h"

namespace bailiff::stage {

// Which file each name stood for as a run began. A file's own time cannot tell
// that it was deleted, or came with a folder that was renamed.
class FilesAtStart {
 public:
  FilesAtStart();

  // Counts what lies beneath a real path, but for `left_out`.
  absl::Status Add(const std::string& folder, const std::string& left_out,
                   const std::stop_token& stop);

  // `listed` is the inode number that the file's folder gives now.
  bool IsDisturbed(const std::string& path, std::optional<uint64_t> listed,
                   const Entry& now) const;
  bool ChangedSinceStart(const Entry& now) const;
  // Whether it is an index of git's that says what the one at `path` did.
  bool IsOnlyRefreshed(const std::string& path, const Entry& now) const;

  absl::Time began() const { return began_; }

 private:
  absl::Time began_;
  // By a hash of the path.
  absl::flat_hash_map<uint64_t, uint64_t> inodes_;
  absl::flat_hash_map<std::string, std::string> gists_;
};

}  // namespace bailiff::stage

#endif  // BAILIFF_SERVICES_STAGES_FILES_AT_START_H_
