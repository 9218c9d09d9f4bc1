#include "runner/workspace/search/search_tree.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/git/git_folder.h"
#include "runner/workspace/search/folder_facts.h"

namespace bailiff::workspace {
namespace {

// Some file systems keep times in steps this coarse.
constexpr int64_t kTimeStepNs = 2'000'000'000;
// A folder that is renamed while it is listed is found by the next round.
constexpr int kMostRounds = 4;

// Whether a later change is sure to give the folder another time.
bool IsSettled(const fs::Listing& listing) {
  return listing.changed_ns < absl::GetCurrentTimeNanos() - kTimeStepNs;
}

bool CountsAsCoveredFile(const Find& find) {
  return find.info.type == FileType::kRegular && find.IsCovered();
}

// Whether the file's content, or its count of links, bears on the masks.
bool NeedsWatch(const Find& find) {
  return find.info.type == FileType::kRegular &&
         (find.interest.role != GitRole::kNone || find.interest.hidden() ||
          find.interest.protect());
}

bool LooksLikeGitFolder(const std::string& path, const SearchScope& scope,
                        const fs::Listing& listing) {
  if (!scope.project && !scope.in_dot_git) return false;
  if (absl::EqualsIgnoreCase(BaseName(path), ".git")) return true;
  return std::ranges::any_of(listing.entries,
                             [](const fs::ListedEntry& entry) {
                               return absl::EqualsIgnoreCase(entry.name,
                                                             "HEAD");
                             }) &&
         IsGitFolder(path);
}

}  // namespace

SearchTree::SearchTree(const FileAccess& files, size_t most_watches)
    : plan_(files), events_(most_watches) {
  if (files.platform().has_mounts) {
    cache_ = std::make_unique<ListingCache>(files);
  }
}

bool SearchTree::IsSearchedProject(const std::string& folder) const {
  const auto node = nodes_.find(folder);
  return node != nodes_.end() && node->second.scope.project;
}

bool SearchTree::IsKnownGitFolder(const std::string& folder) const {
  const auto node = nodes_.find(folder);
  return node != nodes_.end() && node->second.git_folder;
}

absl::Status SearchTree::Update() {
  absl::Status status = CatchUp();
  if (!status.ok()) lost_ = true;
  cache_ = nullptr;
  return status;
}

absl::Status SearchTree::CatchUp() {
  // A runner that serves one short command never comes here with any.
  WatchRecalledFolders();
  for (int round = 0; round < kMostRounds; ++round) {
    ASSIGN_OR_RETURN(const std::vector<FileEvent> events, events_.Take());
    if (events.empty() && to_list_.empty() && !lost_) break;
    for (const FileEvent& event : events) Apply(event);
    if (std::exchange(lost_, false)) {
      for (const std::string& root : plan_.roots()) EraseNode(root);
      StartRoots();
      ++clock_;
    }
    if (std::exchange(retry_unreadable_, false)) {
      for (const std::string& path : std::set(unreadable_)) Restart(path);
    }
    RETURN_IF_ERROR(ListPending());
    if (const auto cache = std::move(cache_)) cache->Save().IgnoreError();
  }
  return absl::OkStatus();
}

void SearchTree::StartRoots() {
  for (const std::string& root : plan_.roots()) {
    if (nodes_.contains(root)) continue;
    if (const std::optional<SearchScope> scope = plan_.ScopeOfRoot(root)) {
      AddNode(root, *scope, IsOnSharedFileSystem(root));
    }
  }
}

void SearchTree::Apply(const FileEvent& event) {
  switch (event.kind) {
    case FileEvent::Kind::kLost:
      lost_ = true;
      return;
    case FileEvent::Kind::kContent:
      NoteWritten(event.path);
      return;
    case FileEvent::Kind::kPermissions:
      retry_unreadable_ = true;
      if (nodes_.contains(event.path) && !CanSearch(event.path)) {
        Restart(event.path);
      }
      return;
    case FileEvent::Kind::kEntry:
      break;
  }
  const auto found = nodes_.find(event.path);
  if (found == nodes_.end() || unreadable_.contains(event.path)) return;
  Node& node = found->second;
  const std::string path = JoinPath(event.path, event.name);
  const auto replaced = event.renamed_in ? finds_.find(path) : finds_.end();
  const uint64_t occupied =
      replaced == finds_.end() ? 0 : replaced->second.occupied;
  Forget(event.path, node, event.name);
  if (plan_.TouchesReference(path)) ++clock_;
  // What a folder named ".env" holds decides whether it is hidden.
  if (!node.git_folder) NoteWritten(event.path);
  if (IsGitFolderMark(event.name)) to_list_.push_back(event.path);
  SyncName(event.path, event.name);
  if (occupied == 0) return;
  if (const auto find = finds_.find(path); find != finds_.end()) {
    find->second.occupied = occupied;
  }
}

void SearchTree::CheckBlindSpots() {
  for (const std::string& path : unwatched_folders_) {
    const absl::StatusOr<FileInfo> info = StatNoFollow(path);
    if (!info.ok() || info->changed_ns != nodes_[path].settled_ns) {
      to_list_.push_back(path);
    }
  }
  for (const std::string& path : unwatched_files_) NoteWritten(path);
}

void SearchTree::WatchRecalledFolders() {
  std::vector<std::string> watched;
  for (std::string& path : std::exchange(to_watch_, {})) {
    const auto node = nodes_.find(path);
    if (node == nodes_.end() || node->second.watch != FileEvents::kUnwatched)
      continue;
    node->second.watch = events_.WatchFolder(path);
    if (node->second.watch != FileEvents::kUnwatched) {
      watched.push_back(std::move(path));
    }
  }
  // For what happened before each watch. It may bear on a reference.
  CheckBlindSpots();
  if (!watched.empty() && !to_list_.empty()) ++clock_;
  for (const std::string& path : watched) unwatched_folders_.erase(path);
}

void SearchTree::NoteWritten(const std::string& path) {
  const auto found = finds_.find(path);
  if (found == finds_.end()) return;
  Find& find = found->second;
  find.written = ++clock_;
  const absl::StatusOr<FileInfo> info = StatNoFollow(path);
  if (info.ok() && info->id == find.info.id && info->type == find.info.type) {
    find.info = *info;
  }
}

void SearchTree::AddNode(const std::string& path, SearchScope scope,
                         bool shared) {
  Node& node = nodes_[path] = {.scope = scope, .shared = shared};
  // The watch comes before the listing, so that nothing falls between them. It
  // costs more than recalling one, so there the change time stands in a while.
  if (MayRecall(path, node) && cache_->Has(path)) {
    to_watch_.push_back(path);
  } else {
    node.watch = events_.WatchFolder(path);
  }
  if (shared || node.watch == FileEvents::kUnwatched) {
    unwatched_folders_.insert(path);
  }
  to_list_.push_back(path);
}

void SearchTree::Restart(const std::string& path) {
  const auto node = nodes_.find(path);
  if (node == nodes_.end()) return;
  const SearchScope scope = node->second.scope;
  const bool shared = node->second.shared;
  EraseNode(path);
  AddNode(path, scope, shared);
}

void SearchTree::MarkUnreadable(const std::string& path) {
  EraseContents(path, nodes_[path]);
  // A change of its permissions is reported for its parent.
  if (nodes_.contains(DirName(path)) && !nodes_[path].shared &&
      !unwatched_folders_.contains(DirName(path))) {
    unwatched_folders_.erase(path);
  }
  if (unreadable_.insert(path).second) ++clock_;
}

absl::Status SearchTree::ListPending() {
  do {
    // Only a walk finds the other names of a file.
    if (std::exchange(seek_links_, false)) {
      for (const auto& [path, node] : nodes_) to_list_.push_back(path);
    }
    std::ranges::sort(to_list_, std::greater<>());
    to_list_.erase(std::unique(to_list_.begin(), to_list_.end()),
                   to_list_.end());
    while (!to_list_.empty()) {
      const std::string path = std::move(to_list_.back());
      to_list_.pop_back();
      const auto node = nodes_.find(path);
      if (node != nodes_.end()) RETURN_IF_ERROR(List(path, node->second));
    }
  } while (seek_links_);
  return absl::OkStatus();
}

// Only where a file matters by its name alone. A second listing is for more,
// such as hard links.
bool SearchTree::MayRecall(const std::string& path, const Node& node) const {
  return cache_ != nullptr && node.inode == 0 && !node.shared &&
         node.scope == SearchScope{.project = true} &&
         !plan_.TouchesReference(path);
}

absl::StatusOr<fs::Listing> SearchTree::ListOrRecall(const std::string& path,
                                                     const Node& node) {
  if (path.size() > kLongestSearchedPath)
    return absl::PermissionDeniedError("");
  if (!MayRecall(path, node)) return fs::ListFolder(path);
  if (auto recalled = cache_->Recall(path)) return *std::move(recalled);
  absl::StatusOr<fs::Listing> listing = fs::ListFolder(path);
  if (listing.ok() && IsSettled(*listing)) cache_->Note(path, *listing);
  return listing;
}

absl::Status SearchTree::List(const std::string& path, Node& node) {
  const absl::StatusOr<fs::Listing> listing = ListOrRecall(path, node);
  if (absl::IsPermissionDenied(listing.status())) {
    MarkUnreadable(path);
    return absl::OkStatus();
  }
  if (absl::IsNotFound(listing.status())) {
    EraseContents(path, node);
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(listing.status());
  if (unreadable_.erase(path) != 0) ++clock_;
  if (node.inode != 0 && node.inode != listing->inode) {
    Restart(path);
    return absl::OkStatus();
  }
  node.inode = listing->inode;
  node.settled_ns = IsSettled(*listing) ? listing->changed_ns : 0;
  if (const bool git = LooksLikeGitFolder(path, node.scope, *listing);
      git != std::exchange(node.git_folder, git)) {
    ++clock_;
  }
  absl::flat_hash_set<std::string> gone = node.known;
  for (const fs::ListedEntry& entry : listing->entries) {
    if (!gone.empty()) gone.erase(entry.name);
    if (!Sync(path, node, entry)) {
      MarkUnreadable(path);
      return absl::OkStatus();
    }
  }
  for (const std::string& name : gone) Forget(path, node, name);
  if (unwatched_folders_.contains(path) && plan_.TouchesReference(path))
    ++clock_;
  return absl::OkStatus();
}

bool SearchTree::Sync(const std::string& folder, Node& node,
                      const fs::ListedEntry& entry) {
  const SearchPlan::Place place{folder, node.scope, node.git_folder};
  const Interest interest = plan_.InterestIn(place, entry.name, entry.type);
  const bool directory = entry.type == FileType::kDirectory;
  const bool matters =
      interest.hidden() || interest.protect() ||
      interest.role != GitRole::kNone ||
      (!directory && (node.scope.hidden || node.scope.protect ||
                      covered_inodes_.contains(entry.inode)));
  if (!matters && !directory && !node.known.contains(entry.name)) return true;

  const std::string path = JoinPath(folder, entry.name);
  bool known = false;
  if (matters) {
    const absl::StatusOr<FileInfo> info = StatNoFollow(path);
    if (!info.ok() && !absl::IsNotFound(info.status())) return false;
    known = info.ok();
    if (known) Record(path, {interest, node.scope, *info});
  }
  if (!known) EraseFind(path);

  // A root has its own search.
  if (!plan_.IsRoot(path)) {
    const std::optional<SearchScope> scope =
        directory ? plan_.ScopeOfChild(place, path, interest) : std::nullopt;
    const auto child = nodes_.find(path);
    if (child == nodes_.end() || scope != child->second.scope) {
      EraseNode(path);
      if (scope) AddNode(path, *scope, node.shared);
    }
    known |= scope.has_value();
    if (directory && node.scope.project && !(scope && scope->project) &&
        interest.role != GitRole::kDotGit &&
        !std::exchange(has_skipped_, true)) {
      ++clock_;
    }
  }
  if (known) {
    node.known.insert(entry.name);
  } else {
    node.known.erase(entry.name);
  }
  return true;
}

void SearchTree::SyncName(const std::string& folder, const std::string& name) {
  const auto node = nodes_.find(folder);
  if (node == nodes_.end() || unreadable_.contains(folder)) return;
  const absl::StatusOr<FileInfo> info = StatNoFollow(JoinPath(folder, name));
  if (absl::IsNotFound(info.status())) return;
  if (!info.ok() ||
      !Sync(folder, node->second, {name, info->type, info->id.inode})) {
    MarkUnreadable(folder);
  }
}

absl::Status SearchTree::SyncPath(const std::string& path) {
  std::string folder = "/";
  for (const absl::string_view name :
       absl::StrSplit(path, '/', absl::SkipEmpty())) {
    SyncName(folder, std::string(name));
    RETURN_IF_ERROR(ListPending());
    folder = JoinPath(folder, name);
  }
  return absl::OkStatus();
}

absl::Status SearchTree::SetReferences(References references) {
  const References old = plan_.references();
  plan_.SetReferences(std::move(references));
  const References& now = plan_.references();
  std::vector<std::string> changed;
  std::ranges::set_symmetric_difference(old.submodules, now.submodules,
                                        std::back_inserter(changed));
  for (const auto& [path, target] : now.targets) {
    const auto before = old.targets.find(path);
    if (before == old.targets.end() || before->second != target) {
      changed.push_back(path);
    }
  }
  for (const auto& [path, target] : old.targets) {
    if (!now.targets.contains(path)) changed.push_back(path);
  }
  StartRoots();
  absl::Status status = ListPending();
  for (const std::string& path : changed) status.Update(SyncPath(path));
  if (!status.ok()) lost_ = true;
  return status;
}

void SearchTree::Record(const std::string& path, Find find) {
  find.placed = find.written = find.occupied = ++clock_;
  const auto old = finds_.find(path);
  // An inode number is soon used again, but hardly with the same time.
  const bool same = old != finds_.end() &&
                    old->second.info.id == find.info.id &&
                    old->second.info.changed_ns == find.info.changed_ns;
  if (same) {
    find.placed = old->second.placed;
    find.written = old->second.written;
    find.occupied = old->second.occupied;
  }
  if (CountsAsCoveredFile(find) && ++covered_inodes_[find.info.id.inode] == 1 &&
      find.info.links > 1) {
    seek_links_ = true;
  }
  const bool watched = NeedsWatch(find);
  if (watched) find.watch = events_.WatchFile(path);
  EraseFind(path);
  if (watched &&
      (find.watch == FileEvents::kUnwatched || nodes_[DirName(path)].shared)) {
    unwatched_files_.insert(path);
  }
  finds_.emplace(path, find);
}

void SearchTree::EraseFind(const std::string& path) {
  const auto found = finds_.find(path);
  if (found == finds_.end()) return;
  const Find& find = found->second;
  if (CountsAsCoveredFile(find) && --covered_inodes_[find.info.id.inode] == 0) {
    covered_inodes_.erase(find.info.id.inode);
  }
  events_.Unwatch(find.watch, path);
  unwatched_files_.erase(path);
  finds_.erase(found);
  ++clock_;
}

void SearchTree::Forget(const std::string& folder, Node& node,
                        const std::string& name) {
  if (node.known.erase(name) == 0) return;
  const std::string path = JoinPath(folder, name);
  EraseFind(path);
  if (!plan_.IsRoot(path)) EraseNode(path);
}

void SearchTree::EraseContents(const std::string& path, Node& node) {
  std::vector<std::string> pending;
  const auto add_entries = [&](const std::string& folder, const Node& of) {
    for (const std::string& name : of.known) {
      pending.push_back(JoinPath(folder, name));
    }
  };
  add_entries(path, node);
  node.known.clear();
  while (!pending.empty()) {
    const std::string next = std::move(pending.back());
    pending.pop_back();
    EraseFind(next);
    const auto child = nodes_.find(next);
    if (child == nodes_.end() || plan_.IsRoot(next)) {
      continue;
    }
    add_entries(next, child->second);
    child->second.known.clear();
    EraseNode(next);
  }
}

void SearchTree::EraseNode(const std::string& path) {
  const auto found = nodes_.find(path);
  if (found == nodes_.end()) return;
  Node& node = found->second;
  EraseContents(path, node);
  events_.Unwatch(node.watch, path);
  unwatched_folders_.erase(path);
  if (unreadable_.erase(path) != 0 || node.git_folder) ++clock_;
  nodes_.erase(path);
}

}  // namespace bailiff::workspace
