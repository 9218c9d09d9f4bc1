#include "runner/workspace/search/listing_cache.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/fs/new_file.h"
#include "base/path.h"
#include "base/processor.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "base/thread.h"

namespace bailiff::workspace {
namespace {

constexpr char kListingsFile[] = "listings";
constexpr size_t kLargestListingsFile = size_t{256} << 20;
constexpr int kLeastFoldersToSave = 100;

}  // namespace

ListingCache::ListingCache(const FileAccess& files)
    : records_folder_(files.records_folder()),
      device_(files.workspace_id().device) {
  std::string rules;
  for (const bool hidden : {true, false}) {
    for (const std::string& fragment : files.names().FragmentsOf(hidden)) {
      ruled_.Add(fragment);
      absl::StrAppend(&rules, fragment.size(), ":", fragment);
    }
  }
  fresh_.set_digest(Sha256(rules));
  const absl::StatusOr<std::string> bytes =
      ReadFile(JoinPath(records_folder_, kListingsFile), kLargestListingsFile);
  if (!bytes.ok() || !stored_.ParseFromString(*bytes) ||
      stored_.digest() != fresh_.digest()) {
    return;
  }
  old_.reserve(stored_.folders_size());
  for (int index = 0; index < stored_.folders_size(); ++index) {
    old_.emplace(stored_.folders(index).path(), index);
  }
}

ListingCache::~ListingCache() {
  done_ = true;
  if (ahead_.joinable()) ahead_.join();
}

bool ListingCache::IsUnchanged(int index) const {
  const StoredListings::Folder& known = stored_.folders(index);
  const absl::StatusOr<FileInfo> now = StatNoFollow(known.path());
  return now.ok() && now->id == FileId{device_, known.inode()} &&
         now->changed_ns == known.changed_ns();
}

void ListingCache::StartLookingAhead() {
  seen_unchanged_ = std::vector<std::atomic<bool>>(stored_.folders_size());
  const auto look = [this] {
    for (int index = stored_.folders_size() - 1; index >= 0 && !done_;
         --index) {
      seen_unchanged_[index] = IsUnchanged(index);
    }
  };
  ahead_ = StartThread(look).value_or(std::thread());
  if (ahead_.joinable()) MoveToAnotherProcessor(ahead_);
}

std::optional<fs::Listing> ListingCache::Recall(const std::string& folder) {
  const auto found = old_.find(folder);
  if (found == old_.end()) return std::nullopt;
  if (seen_unchanged_.empty()) StartLookingAhead();
  const int index = found->second;
  if (!seen_unchanged_[index] && !IsUnchanged(index)) return std::nullopt;
  const StoredListings::Folder& known = stored_.folders(index);
  recalled_.push_back(&known);
  fs::Listing listing{known.inode(), known.changed_ns()};
  for (const StoredListings::Entry& entry : known.entries()) {
    listing.entries.push_back(
        {entry.name(), static_cast<FileType>(entry.type()), entry.inode()});
  }
  return listing;
}

void ListingCache::Note(const std::string& folder, const fs::Listing& listing) {
  // It may be a git folder, in which ordinary names matter.
  for (const fs::ListedEntry& entry : listing.entries) {
    if (absl::EqualsIgnoreCase(entry.name, "HEAD")) return;
  }
  StoredListings::Folder& noted = *fresh_.add_folders();
  noted.set_path(folder);
  noted.set_inode(listing.inode);
  noted.set_changed_ns(listing.changed_ns);
  for (const fs::ListedEntry& entry : listing.entries) {
    if (entry.type != FileType::kDirectory && !entry.name.starts_with('.') &&
        !ruled_.FoundIn(JoinPath(folder, entry.name))) {
      continue;
    }
    StoredListings::Entry& kept = *noted.add_entries();
    kept.set_name(entry.name);
    kept.set_type(static_cast<uint32_t>(entry.type));
    kept.set_inode(entry.inode);
  }
}

absl::Status ListingCache::Save() {
  if (fresh_.folders_size() < kLeastFoldersToSave) return absl::OkStatus();
  for (const StoredListings::Folder* folder : recalled_) {
    *fresh_.add_folders() = *folder;
  }
  ASSIGN_OR_RETURN(const auto records, fs::Directory::Make(records_folder_));
  ASSIGN_OR_RETURN(fs::NewFile draft, fs::NewFile::Create(records, 0600));
  RETURN_IF_ERROR(draft.file().WriteAt(0, fresh_.SerializeAsString()));
  return draft.Publish(kListingsFile, fs::Overwrite::kYes, fs::Durable::kNo);
}

}  // namespace bailiff::workspace
