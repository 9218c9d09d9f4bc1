#ifndef BAILIFF_RUNNER_WORKSPACE_SEARCH_FILE_EVENTS_H_
#define BAILIFF_RUNNER_WORKSPACE_SEARCH_FILE_EVENTS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/handle.h"

namespace bailiff::workspace {

struct FileEvent {
  enum class Kind : uint8_t {
    kEntry,        // `name` in the folder `path` was made, replaced or removed.
    kPermissions,  // The folder `path` may have other permissions.
    kContent,      // The file `path` was written, or linked.
    kLost,         // Anything may have happened.
  };

  Kind kind = Kind::kLost;
  std::string path;
  std::string name;
  // For kEntry: something was renamed to `name`, perhaps over another file.
  bool renamed_in = false;
};

// The kernel's reports of changes to files and folders.
class FileEvents {
 public:
  using WatchId = int;
  static constexpr WatchId kUnwatched = -1;

  // If the kernel has no more to give, every watch fails.
  explicit FileEvents(size_t most_watches);

  WatchId WatchFolder(const std::string& path);
  WatchId WatchFile(const std::string& path);
  void Unwatch(WatchId id, const std::string& path);

  // Everything that happened before the call. Never waits.
  absl::StatusOr<std::vector<FileEvent>> Take();

  Handle::Native descriptor() const { return queue_.get(); }

 private:
  WatchId Watch(const std::string& path, uint32_t mask);

  Handle queue_;
  size_t most_watches_;
  // A file has one id, whatever its names.
  absl::flat_hash_map<WatchId, std::vector<std::string>> paths_;
};

// A descriptor that is readable while events wait, or once it is rung. Several
// runs share one queue, and whichever empties it rings for the rest.
class Doorbell {
 public:
  static absl::StatusOr<Doorbell> Create(const FileEvents& events);

  Handle::Native descriptor() const { return any_.get(); }
  void Ring() const;
  // Also rings soon, and then four times a second (on Windows every ten
  // seconds), for folders that have no watch.
  absl::Status RingRegularly();
  void StopRingingRegularly() { timer_.Close(); }
  void Clear() const;

 private:
  Handle any_;
  Handle bell_;
  Handle timer_;
};

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_SEARCH_FILE_EVENTS_H_
