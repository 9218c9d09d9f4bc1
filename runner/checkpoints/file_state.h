#ifndef BAILIFF_RUNNER_CHECKPOINTS_FILE_STATE_H_
#define BAILIFF_RUNNER_CHECKPOINTS_FILE_STATE_H_

// Looks at the user's files and copies them, whatever modes a command has given
// them. Paths are real, and no symlink is followed. For Linux.

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/fs/directory.h"
#include "policy/files/changes/path_role.h"
#include "runner/checkpoints/record.pb.h"

namespace bailiff::checkpoint {

// A larger file is known by its size and time alone.
inline constexpr uint64_t kLargestFingerprinted = uint64_t{256} << 10;

inline bool Exists(const State& state) {
  return state.type() != v1::StagedFile::TYPE_UNSPECIFIED;
}
inline bool IsFolder(const State& state) {
  return state.type() == v1::StagedFile::FOLDER;
}
inline bool IsRegular(const State& state) {
  return state.type() == v1::StagedFile::REGULAR;
}
inline FileId IdOf(const State& state) {
  return {state.device(), state.inode()};
}
inline bool HasOtherNames(const State& state) {
  return state.links() > 1 && !IsFolder(state);
}

// Whether the user's tools obey what has this role.
inline bool IsGuarded(const PathRole& role) {
  return role.role > Role::kBranch;
}
inline void NoteRole(const PathRole& role, State& state) {
  state.set_guarded(IsGuarded(role));
  state.set_shown(role.shown);
}

using AtEntry =
    absl::FunctionRef<absl::Status(const fs::Directory&, const std::string&)>;

// Calls `use(folder, name)`, and once more if a folder on the way has to be
// unlocked for it. Without such a folder it is NotFound.
absl::Status At(const std::string& path, AtEntry use);

// While this lasts, the owner can reach and change a folder. Without such a
// folder, they can reach what there is of the way.
class UnlockedWay {
 public:
  explicit UnlockedWay(absl::string_view folder);

  const absl::Status& status() const { return status_; }
  const fs::Directory& end() const { return folders_.back(); }

 private:
  std::deque<fs::Directory> folders_;
  std::deque<fs::Unlocked> unlocked_;
  absl::Status status_;
};

// While this lasts, `At` keeps the last folders that this thread has opened. So
// it has to be told when one is moved or removed.
class OpenFolders {
 public:
  OpenFolders();
  OpenFolders(const OpenFolders&) = delete;
  OpenFolders& operator=(const OpenFolders&) = delete;
  ~OpenFolders();

  static absl::StatusOr<std::shared_ptr<const fs::Directory>> Open(
      absl::string_view path);
  void Forget() { latest_ = {}; }

 private:
  OpenFolders* const outer_;
  // The most recent first.
  std::array<std::pair<std::string, std::shared_ptr<const fs::Directory>>, 2>
      latest_;
};

enum class Attributes : bool { kNo, kYes };
absl::StatusOr<State> Inspect(const std::string& path,
                              Attributes attributes = Attributes::kNo);
absl::StatusOr<std::vector<fs::ListedEntry>> ListAt(const std::string& path);
absl::StatusOr<fs::File> OpenAnyway(const std::string& path, fs::Access access);

// By any process, through a descriptor or a mapping. False if that is unknown.
bool IsBeingWritten(const fs::File& file);
bool IsBeingWritten(const std::string& path);

// `known_as` is its path in the workspace. That of git's index leaves out what
// `git status` refreshes.
std::optional<uint64_t> FingerprintOf(const fs::File& file,
                                      const std::string& known_as);
std::optional<uint64_t> FingerprintOf(const std::string& path,
                                      const std::string& known_as);
// `Inspect`, with the attributes and the fingerprint.
absl::StatusOr<State> Examine(const std::string& path,
                              const std::string& known_as);

// Whether `now` is what `then` records, though it may be another inode. Its
// content is at `content`. A folder's mode and entries do not count.
bool Matches(const State& then, const State& now, const std::string& content,
             const std::string& known_as);
// Those that an undo restores.
bool HaveSameMetadata(const State& a, const State& b);
// Of two regular files. False also if either cannot be read.
bool HaveSameBytes(const std::string& a, const std::string& b);

// Anything but a folder, to a free name. Only its owner can use the copy.
absl::Status CopyTo(const std::string& from, const std::string& to,
                    const std::stop_token& stop);
// NotFound if `from` is missing, and Unimplemented across file systems.
absl::Status LinkTo(const std::string& from, const fs::Directory& folder,
                    const std::string& name);
// The same. AlreadyExists if `to` does.
absl::Status RenameTo(const std::string& from, const std::string& to);

// Gives it the mode, owners, attributes and time of `like`. A folder keeps its
// own time.
absl::Status Dress(const std::string& path, const State& like);

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_RUNNER_CHECKPOINTS_FILE_STATE_H_
