#ifndef BAILIFF_SERVICES_HISTORY_TIMELINE_H_
#define BAILIFF_SERVICES_HISTORY_TIMELINE_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runner/checkpoints/rebuilt_folders.h"
#include "runner/checkpoints/store.h"

namespace bailiff::checkpoint {

struct Loaded {
  Sealed sealed;
  Record record;
};

// A workspace's checkpoints in their order, locked for as long as this lasts.
class Timeline {
 public:
  // It first seals what killed commands have left.
  static absl::StatusOr<Timeline> Open(const FileAccess& files,
                                       RebuiltFolders& rebuilt, fs::Lock lock);

  const Store& store() const { return store_; }
  // Oldest first.
  const std::vector<Sealed>& sealed() const { return sealed_; }
  // The headers of the open ones, by id.
  const std::map<std::string, Record>& running() const { return running_; }
  // The undo or redo that is unfinished.
  const std::optional<Turn>& turn() const { return turn_; }

  absl::StatusOr<Loaded> Load(const Sealed& sealed) const;
  // By an id, or by a mark's name.
  absl::StatusOr<Loaded> Find(const std::string& id) const;
  // The ids that an undo or a redo takes, in order. There is at least one.
  absl::StatusOr<std::vector<std::string>> Stretch(const std::string& to,
                                                   bool redo) const;

  // Without its changes.
  v1::Checkpoint Summary(const Loaded& one) const;

  absl::Status SaveTurn(const Turn& turn);
  // Once its steps have been taken.
  absl::Status NoteTurned(Loaded& one, bool redo);

 private:
  Timeline(Store store, fs::LockableFolder lock)
      : store_(std::move(store)), lock_(std::move(lock)) {}

  // Marks have nothing to take back, and nor has one of an earlier workspace.
  absl::StatusOr<bool> HasSteps(const Sealed& sealed) const;

  Store store_;
  fs::LockableFolder lock_;
  std::string workspace_;
  std::vector<Sealed> sealed_;
  std::map<std::string, Record> running_;
  std::optional<Turn> turn_;
};

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_SERVICES_HISTORY_TIMELINE_H_
