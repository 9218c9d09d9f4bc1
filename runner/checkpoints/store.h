#ifndef BAILIFF_RUNNER_CHECKPOINTS_STORE_H_
#define BAILIFF_RUNNER_CHECKPOINTS_STORE_H_

// Where checkpoints lie, among the records of their workspace:
//
//   checkpoints/open/ID/journal     while its command runs, which locks ID
//   checkpoints/sealed/NAME/record  afterwards; see `Sealed` for NAME
//   .../N.before, N.after           what item N has that the workspace has not
//   .../N.aside                     see `Item.set_aside`
//   checkpoints/writers/ID          see open_files.h
//   checkpoints/turn                while an undo or redo is unfinished
//   checkpoints/built               touched by a build of which nothing is kept
//
// Whoever uses any of it has a shared lock on "checkpoints". One on "sealed"
// keeps readers apart from those who change what is there.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/fs/lockable_folder.h"
#include "policy/files/file_access.h"
#include "runner/checkpoints/record.pb.h"

namespace bailiff::checkpoint {

inline constexpr char kStoreFolder[] = "checkpoints";
inline constexpr uint32_t kStoreVersion = 1;

uint64_t KeepBytesOf(const v1::UndoPolicy& policy);
uint64_t MaxCopyBytesOf(const v1::UndoPolicy& policy);

enum class Side : uint8_t { kBefore, kAfter, kAside };
std::string SlotName(const Item& item, Side side);

// What a file counts for against `keep_bytes`.
uint64_t RoomFor(const State& state);

// A path as results give it.
std::string ListedPath(const FileAccess& files, absl::string_view path);

// All that it takes to order and to trim them is in their names.
struct Sealed {
  std::string Name() const;

  // When it made its last change.
  int64_t order_us = 0;
  std::string id;
  uint64_t bytes = 0;
  int64_t expires_us = 0;
  // 0 while it is in place.
  int64_t undone_us = 0;
};

class Store {
 public:
  // Makes its folders.
  static absl::StatusOr<Store> Open(const FileAccess& files);
  static std::string FolderOf(const FileAccess& files);

  std::string PathOf(absl::string_view name) const;
  std::string PathOf(const Sealed& sealed) const;

  // A record without items.
  Record NewHeader(v1::Checkpoint::Kind kind, std::string label,
                   const v1::UndoPolicy& policy) const;
  // A new folder in "open", locked.
  absl::StatusOr<fs::LockableFolder> Begin() const;
  // Writes the record there, and moves the folder.
  absl::StatusOr<Sealed> Seal(const fs::LockableFolder& open,
                              const Record& record, absl::Time last) const;

  absl::StatusOr<fs::LockableFolder> Lock(fs::Lock kind) const;
  // Oldest first, and without the expired.
  std::vector<Sealed> List() const;
  // NotFound for one of an earlier folder at the workspace's path.
  absl::StatusOr<Record> Read(const std::string& folder) const;
  absl::Status Write(const std::string& folder, const Record& record) const;
  absl::Status Rename(const Sealed& from, const Sealed& to) const;

  // Removes the oldest, and now and then the expired of every workspace.
  void Trim(uint64_t keep_bytes) const;

  void NoteBuild() const;
  absl::Time LastBuild() const;

 private:
  Store(fs::LockableFolder top, std::string workspace)
      : top_(std::move(top)), workspace_(std::move(workspace)) {}

  fs::LockableFolder top_;
  std::string workspace_;
};

// Whole or not at all, though not through a loss of power.
absl::Status WriteMessage(const std::string& path,
                          const google::protobuf::MessageLite& message);
absl::Status ReadMessage(const std::string& path,
                         google::protobuf::MessageLite& message);

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_RUNNER_CHECKPOINTS_STORE_H_
