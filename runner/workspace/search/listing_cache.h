#ifndef BAILIFF_RUNNER_WORKSPACE_SEARCH_LISTING_CACHE_H_
#define BAILIFF_RUNNER_WORKSPACE_SEARCH_LISTING_CACHE_H_

#include <atomic>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/fragments/fragments.h"
#include "base/fs/directory.h"
#include "policy/files/file_access.h"
#include "runner/workspace/search/listings.pb.h"

namespace bailiff::workspace {

// What the last walk of a large workspace found in each folder, less the files
// whose names no rule can be about. A folder's change time shows whether that
// still holds, and no command can set it.
class ListingCache {
 public:
  explicit ListingCache(const FileAccess& files);
  ~ListingCache();

  bool Has(const std::string& folder) const { return old_.contains(folder); }
  // Nothing if the folder had changed before the first of these calls.
  std::optional<fs::Listing> Recall(const std::string& folder);
  // Only for a listing after which any change is sure to give another time.
  void Note(const std::string& folder, const fs::Listing& listing);
  // Writes what was recalled and noted, if that would spare the next walk much.
  absl::Status Save();

 private:
  bool IsUnchanged(int index) const;
  void StartLookingAhead();

  const std::string records_folder_;
  // What is mounted in the workspace may keep its times less well.
  const uint64_t device_;
  Fragments ruled_;
  google::protobuf::Arena arena_;
  StoredListings& stored_ = *StoredListings::default_instance().New(&arena_);
  // Each folder's index in `stored_`.
  absl::flat_hash_map<absl::string_view, int> old_;
  std::vector<const StoredListings::Folder*> recalled_;
  StoredListings fresh_;

  // Half of a walk's time goes to the change times, so a second thread reads
  // them too, from the other end.
  std::thread ahead_;
  std::vector<std::atomic<bool>> seen_unchanged_;
  std::atomic<bool> done_ = false;
};

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_SEARCH_LISTING_CACHE_H_
