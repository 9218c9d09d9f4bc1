#ifndef BAILIFF_SERVICES_HELD_BATCHES_H_
#define BAILIFF_SERVICES_HELD_BATCHES_H_

// Reads and empties the folders that `workspace::HeldBatch` fills.

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/fs/file.h"
#include "policy/files/changes/content.h"
#include "policy/files/file_access.h"

namespace bailiff::held {

// One file in a batch. It is a folder only if that is too deep to be listed.
struct Copy {
  // The real path that it was meant for.
  std::string path;
  std::string batch;
  std::string stored_at;
  fs::Metadata metadata;
  absl::Time held;
};

struct HeldFile {
  const Copy& newest() const { return copies.front(); }
  const std::string& path() const { return newest().path; }

  // The newest first. The others were meant for the same path, or for one that
  // cannot exist beside it.
  std::vector<Copy> copies;
};

// In the order of their paths.
absl::StatusOr<std::vector<HeldFile>> FindHeld(const FileAccess& files);

absl::StatusOr<Content> ReadCopy(const Copy& copy);

// Has git look at its path again, and removes its copies and the folders that
// they leave empty.
absl::Status Release(const FileAccess& files, const HeldFile& file);

}  // namespace bailiff::held

#endif  // BAILIFF_SERVICES_HELD_BATCHES_H_
