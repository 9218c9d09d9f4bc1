#ifndef BAILIFF_RUNNER_WORKSPACE_SNAPSHOT_H_
#define BAILIFF_RUNNER_WORKSPACE_SNAPSHOT_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/file.h"
#include "base/host.h"
#include "policy/files/file_access.h"
#include "policy/files/git/git_config.h"
#include "policy/files/git/git_repository.h"
#include "runner/workspace/git_home.h"
#include "runner/workspace/mask_index.h"
#include "runner/workspace/search/reference_finder.h"
#include "runner/workspace/search/search_tree.h"

namespace bailiff::workspace {

// The masks at one moment, and what it takes to tell later what has changed.
struct Snapshot : MaskSet {
  // More on the mask at the same position.
  struct Detail {
    enum class Kind : uint8_t { kPlain, kByDefault, kUnreadable };

    Kind kind = Kind::kPlain;
    uint64_t placed = 0;

    bool operator==(const Detail&) const = default;
  };

  // Something protected, in a place that commands can write.
  struct Guarded {
    enum class Kind : uint8_t { kByName, kByReference, kInFolder };

    Kind kind = Kind::kByName;
    GitRole role = GitRole::kNone;
    FileType type = FileType::kOther;
    FileId id;
    int64_t changed_ns = 0;
    uint64_t placed = 0;
    uint64_t occupied = 0;
    absl::string_view why;

    bool operator==(const Guarded&) const = default;
  };

  // Every value of core.hooksPath, the user's and the repositories'.
  std::vector<std::string> HooksPaths() const;

  std::vector<Detail> details;
  std::map<std::string, Guarded, std::less<>> guarded;
  // What references lead to, whether or not that needs a cover now.
  std::vector<std::string> references;
  // Files that the default would hide, and that hold no secret.
  std::vector<std::string> shown;
  // The user's own values of core.hooksPath.
  std::vector<std::string> users_hooks;
  // The folders of unfinished rebases that commands can write.
  std::vector<std::string> rebases;
};

// Keeps a snapshot up to date. Not thread-safe.
class Scanner {
 public:
  Scanner(const FileAccess& files, const Host& host, size_t most_watches);

  // The same pointer for as long as nothing in it changes.
  absl::StatusOr<std::shared_ptr<const Snapshot>> Refresh();

  // What `Refresh` last gave.
  const Snapshot* latest() const { return snapshot_.get(); }
  const FileAccess& files() const { return files_; }
  const SearchTree& tree() const { return tree_; }
  bool IsWritable(absl::string_view path) const;
  // Whether it merely lies in the repository around the workspace.
  bool IsForeign(absl::string_view work_tree) const;

  // Whether a file that the default hides can stay visible to a run that is
  // under way: git writes a file first, and its index afterwards.
  bool HoldsNoSecretYet(const std::string& path) const;

 private:
  // What a work tree's index says of the hidden files in it.
  struct Tracked {
    uint64_t index_written = 0;
    std::vector<std::string> paths;
    absl::flat_hash_map<std::string, GitRecord> records;
  };
  struct HiddenFile {
    // From its work tree.
    absl::string_view name;
    std::optional<internal::Likeness> likeness;
    bool spared = false;
  };
  using HiddenFiles = absl::flat_hash_map<absl::string_view, HiddenFile>;

  // Returns whether they have changed.
  bool RereadUserSettings();
  HiddenFiles ConsultGit();
  void AddMasks(const HiddenFiles& hidden, Snapshot& snapshot) const;
  void AddTokenMasks(Snapshot& snapshot) const;
  void AddWorktreeMasks(Snapshot& snapshot) const;
  void AddGuarded(Snapshot& snapshot) const;

  const FileAccess files_;
  const Host host_;
  UserGitConfig user_;
  std::vector<std::string> copied_;
  std::string user_stamp_;
  SearchTree tree_;
  ReferenceFinder reference_finder_;
  absl::flat_hash_map<std::string, Tracked> tracked_;
  std::shared_ptr<const Snapshot> snapshot_;
  uint64_t scanned_at_ = 0;
};

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_SNAPSHOT_H_
