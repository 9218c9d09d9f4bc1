#ifndef BAILIFF_RUNNER_WORKSPACE_SEARCH_SEARCH_TREE_H_
#define BAILIFF_RUNNER_WORKSPACE_SEARCH_SEARCH_TREE_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "base/file.h"
#include "base/fs/directory.h"
#include "policy/files/file_access.h"
#include "runner/workspace/search/file_events.h"
#include "runner/workspace/search/listing_cache.h"
#include "runner/workspace/search/search_scope.h"

namespace bailiff::workspace {

// Leaves room for one more name within the kernel's limit on a path.
inline constexpr size_t kLongestSearchedPath = 3800;

// An entry that is covered, lies in a covered folder, is a hard link to such a
// file, or matters to git.
struct Find {
  Interest interest;
  // Of the folder that holds it.
  SearchScope scope;
  FileInfo info;
  // When this file came to have this name, and when it was last written.
  uint64_t placed = 0;
  uint64_t written = 0;
  // Since when the name is known to have stood for some file, without a gap.
  uint64_t occupied = 0;
  FileEvents::WatchId watch = FileEvents::kUnwatched;

  bool IsCovered() const {
    return interest.hidden() || interest.protect() || scope.hidden ||
           scope.protect;
  }
};

// Walks the granted folders once, and then keeps up with the kernel's reports.
// Not thread-safe.
class SearchTree {
 public:
  using Finds = std::map<std::string, Find, std::less<>>;

  SearchTree(const FileAccess& files, size_t most_watches);

  // Takes in everything that happened before the call.
  absl::Status Update();
  absl::Status SetReferences(References references);
  const References& references() const { return plan_.references(); }

  // Advances whenever anything below may have changed.
  uint64_t clock() const { return clock_; }
  const Finds& finds() const { return finds_; }
  // Folders that must be searched and cannot be.
  const std::set<std::string>& unreadable() const { return unreadable_; }

  bool IsSearchedProject(const std::string& folder) const;
  bool IsKnownGitFolder(const std::string& folder) const;
  // Whether the search has left out a part of a project, but for ".git".
  bool has_skipped() const { return has_skipped_; }
  // Whether some change would go unreported.
  bool has_blind_spots() const {
    return !unwatched_folders_.empty() || !unwatched_files_.empty();
  }
  // Whether later updates will mend some of those.
  bool has_watches_to_add() const { return !to_watch_.empty(); }
  const FileEvents& events() const { return events_; }

 private:
  struct Node {
    SearchScope scope;
    bool git_folder = false;
    // On a file system whose changes this kernel may not report.
    bool shared = false;
    uint64_t inode = 0;
    // 0 unless a later change is sure to give another time.
    int64_t settled_ns = 0;
    FileEvents::WatchId watch = FileEvents::kUnwatched;
    // The entries that are finds or nodes.
    absl::flat_hash_set<std::string> known;
  };

  absl::Status CatchUp();
  void Apply(const FileEvent& event);
  void StartRoots();
  void AddNode(const std::string& path, SearchScope scope, bool shared);
  absl::Status ListPending();
  absl::Status List(const std::string& path, Node& node);
  bool MayRecall(const std::string& path, const Node& node) const;
  absl::StatusOr<fs::Listing> ListOrRecall(const std::string& path,
                                           const Node& node);
  void WatchRecalledFolders();
  void CheckBlindSpots();
  void NoteWritten(const std::string& path);
  void MarkUnreadable(const std::string& path);
  void Restart(const std::string& path);

  // Brings what is known of one entry up to date. False if it cannot be seen.
  bool Sync(const std::string& folder, Node& node,
            const fs::ListedEntry& entry);
  void SyncName(const std::string& folder, const std::string& name);
  absl::Status SyncPath(const std::string& path);
  void Record(const std::string& path, Find find);
  void Forget(const std::string& folder, Node& node, const std::string& name);
  void EraseFind(const std::string& path);
  void EraseNode(const std::string& path);
  void EraseContents(const std::string& path, Node& node);

  SearchPlan plan_;
  FileEvents events_;
  // For the first walk alone.
  std::unique_ptr<ListingCache> cache_;
  std::vector<std::string> to_watch_;
  absl::node_hash_map<std::string, Node> nodes_;
  Finds finds_;
  std::vector<std::string> to_list_;
  std::set<std::string> unreadable_;
  absl::flat_hash_set<std::string> unwatched_folders_;
  absl::flat_hash_set<std::string> unwatched_files_;
  // How many covered files have each inode number.
  absl::flat_hash_map<uint64_t, int> covered_inodes_;
  uint64_t clock_ = 1;
  bool lost_ = true;
  bool seek_links_ = false;
  bool retry_unreadable_ = false;
  bool has_skipped_ = false;
};

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_SEARCH_SEARCH_TREE_H_
