#include "services/stages/files_at_start.h"

#include <ctime>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/fs/directory.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/workspace/search/search_tree.h"
#include "services/stages/layer_folder.h"

namespace bailiff::stage {
namespace {

constexpr size_t kMostCountedFiles = 5'000'000;

uint64_t HashOfPath(const std::string& path) {
  return absl::Hash<std::string>()(path);
}

// Now. Every file that changes after this returns gets a later time, although
// files are stamped by a clock that moves in steps of some milliseconds.
absl::Time DivideFileTimes() {
  const auto read = [](clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return absl::TimeFromTimespec(now);
  };
  const absl::Time now = read(CLOCK_REALTIME);
  for (int i = 0; i < 100 && read(CLOCK_REALTIME_COARSE) <= now; ++i) {
    absl::SleepFor(absl::Microseconds(500));
  }
  return now;
}

}  // namespace

FilesAtStart::FilesAtStart() : began_(DivideFileTimes()) {}

absl::Status FilesAtStart::Add(const std::string& folder,
                               const std::string& left_out,
                               const std::stop_token& stop) {
  std::vector<std::string> pending = {folder};
  while (!pending.empty()) {
    if (stop.stop_requested()) return absl::CancelledError("cancelled");
    const std::string current = std::move(pending.back());
    pending.pop_back();
    const auto listing = fs::ListFolder(current);
    // Whatever turns up there later counts as disturbed.
    if (!listing.ok()) continue;
    for (const fs::ListedEntry& entry : listing->entries) {
      std::string path = JoinPath(current, entry.name);
      inodes_[HashOfPath(path)] = entry.inode;
      if (std::string gist = GistAt(path); !gist.empty())
        gists_[path] = std::move(gist);
      if (entry.type == FileType::kDirectory && path != left_out &&
          path.size() <= workspace::kLongestSearchedPath) {
        pending.push_back(std::move(path));
      }
    }
    if (inodes_.size() > kMostCountedFiles) {
      return absl::FailedPreconditionError(
          absl::StrCat("the writable folders hold more than ",
                       kMostCountedFiles, " files, counting ", folder));
    }
  }
  return absl::OkStatus();
}

bool FilesAtStart::ChangedSinceStart(const Entry& now) const {
  absl::Time changed = absl::FromUnixNanos(now.changed_ns());
  // Some file systems round times down, by up to two seconds.
  if (now.changed_ns() % 1'000'000'000 == 0) changed += absl::Seconds(2);
  return changed > began_;
}

bool FilesAtStart::IsOnlyRefreshed(const std::string& path,
                                   const Entry& now) const {
  const auto then = gists_.find(path);
  return then != gists_.end() && then->second == now.gist();
}

bool FilesAtStart::IsDisturbed(const std::string& path,
                               std::optional<uint64_t> listed,
                               const Entry& now) const {
  if (IsOnlyRefreshed(path, now)) return false;
  const auto counted = inodes_.find(HashOfPath(path));
  if (counted == inodes_.end()) return Exists(now);
  // A folder's time changes with each of its entries.
  return counted->second != listed ||
         (!IsFolder(now) && ChangedSinceStart(now));
}

}  // namespace bailiff::stage
