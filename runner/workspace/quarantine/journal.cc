#include "runner/workspace/quarantine/journal.h"

#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/fs/directory.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/workspace/quarantine/quarantine.h"

namespace bailiff::workspace {
namespace {

constexpr char kJournalFolder[] = "unvetted";
constexpr size_t kLargestJournal = size_t{64} << 20;
constexpr size_t kMostJournalPaths = 15'000;

}  // namespace

std::vector<Journal> Journal::TakeAbandoned(const std::string& records_folder) {
  std::vector<Journal> journals;
  const std::string path = JoinPath(records_folder, kJournalFolder);
  const absl::StatusOr<fs::Listing> listing = fs::ListFolder(path);
  if (!listing.ok() || listing->entries.empty()) return journals;
  const auto folder = fs::Directory::Open(path);
  if (!folder.ok()) return journals;
  for (const fs::ListedEntry& entry : listing->entries) {
    auto file = folder->OpenFile(entry.name, fs::Access::kReadWrite);
    if (!file.ok() || !file->TryLock()) continue;
    const std::string text =
        ReadToEnd(file->handle(), kLargestJournal).value_or("");
    // An empty one may be about to be locked by its maker.
    if (text.empty()) continue;
    Journal& journal = journals.emplace_back(records_folder);
    journal.name_ = entry.name;
    journal.file_ = *std::move(file);
    for (const absl::string_view one : absl::StrSplit(text, '\0')) {
      journal.paths_.emplace(one);
    }
  }
  return journals;
}

std::vector<std::string> Journal::PathsOfLiveRuns(
    const std::string& records_folder) {
  std::vector<std::string> paths;
  const std::string path = JoinPath(records_folder, kJournalFolder);
  const absl::StatusOr<fs::Listing> listing = fs::ListFolder(path);
  if (!listing.ok() || listing->entries.empty()) return paths;
  const auto folder = fs::Directory::Open(path);
  if (!folder.ok()) return paths;
  for (const fs::ListedEntry& entry : listing->entries) {
    const std::string text =
        ReadFile(JoinPath(path, entry.name), kLargestJournal).value_or("");
    if (text.empty()) continue;
    const auto file = folder->OpenFile(entry.name, fs::Access::kReadWrite);
    if (!file.ok() || file->TryLock()) continue;
    for (const absl::string_view one :
         absl::StrSplit(text, '\0', absl::SkipEmpty())) {
      paths.emplace_back(one);
    }
  }
  return paths;
}

absl::Status Journal::Add(const std::vector<std::string>& paths) {
  std::string text;
  for (const std::string& path : paths) {
    if (paths_.size() < kMostJournalPaths && paths_.insert(path).second) {
      text.append(path).push_back('\0');
    }
  }
  if (text.empty()) return absl::OkStatus();
  if (!file_.handle().valid()) {
    const std::string path = JoinPath(records_folder_, kJournalFolder);
    ASSIGN_OR_RETURN(const fs::Directory folder, fs::Directory::Make(path));
    name_ = UniqueName();
    ASSIGN_OR_RETURN(fs::File file,
                     fs::About(path, folder.MakeFile(name_, 0600)));
    if (!file.TryLock()) return absl::UnavailableError(name_ + " is locked");
    file_ = std::move(file);
  }
  return WriteAll(file_.handle().get(), text);
}

void Journal::Discard() {
  if (!file_.handle().valid()) return;
  const auto folder =
      fs::Directory::Open(JoinPath(records_folder_, kJournalFolder));
  if (folder.ok()) folder->Remove(name_, FileType::kRegular).IgnoreError();
  file_ = {};
}

}  // namespace bailiff::workspace
