#include "services/files/search/search_log.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/workspace/unique_name.h"

namespace bailiff::file_ops {
namespace {

constexpr uint32_t kLogVersion = 1;
constexpr size_t kSizeBytes = 4;
constexpr size_t kLargestRecord = 32 << 20;
constexpr size_t kMostKeptLogs = 64;
constexpr uint64_t kMostKeptLogBytes = 1 << 30;
constexpr char kCancelMark[] = "_cancel";

bool IsSearchId(absl::string_view id) {
  return !id.empty() && id.size() <= 64 && absl::ascii_isdigit(id.front()) &&
         std::ranges::all_of(id, [](char c) {
           return absl::ascii_isalnum(c) || c == '.' || c == '-';
         });
}

absl::Status InStore(const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(),
          absl::StrCat("the stored results of a search: ", status.message())};
}

void RemoveOldLogs(const fs::Directory& folder) {
  auto entries =
      folder.List(1'000'000).value_or(std::vector<fs::ListedEntry>());
  std::ranges::sort(entries, std::greater(), &fs::ListedEntry::name);
  size_t count = 0;
  uint64_t bytes = 0;
  for (const auto& [name, type, inode] : entries) {
    if (!IsSearchId(name)) continue;
    fs::Metadata found;
    const auto log = folder.OpenFile(name, fs::Access::kRead, &found);
    bytes += found.size;
    if ((++count >= kMostKeptLogs || bytes > kMostKeptLogBytes) && log.ok() &&
        log->TryLock()) {
      folder.Remove(name, type).IgnoreError();
      folder.Remove(name + kCancelMark, type).IgnoreError();
    }
  }
}

}  // namespace

absl::StatusOr<SearchLog> SearchLog::Create(const std::string& folder,
                                            Record::Header header) {
  RETURN_IF_ERROR(InStore(MakePrivateDirectories(folder)));
  absl::StatusOr<fs::Directory> directory = fs::Directory::Open(folder);
  RETURN_IF_ERROR(InStore(directory.status()));
  RemoveOldLogs(*directory);
  std::string id = workspace::UniqueName();
  absl::StatusOr<fs::File> file = directory->MakeFile(id, 0600);
  RETURN_IF_ERROR(InStore(file.status()));
  if (!file->TryLock()) return InStore(absl::UnavailableError("cannot lock"));
  SearchLog log(*std::move(directory), std::move(id), *std::move(file));
  log.header_ = std::move(header);
  log.header_.set_version(kLogVersion);
  Record first;
  *first.mutable_header() = log.header_;
  RETURN_IF_ERROR(log.Append(first));
  return log;
}

absl::StatusOr<SearchLog> SearchLog::Open(const std::string& folder,
                                          const std::string& id) {
  const absl::Status unknown = absl::NotFoundError(
      "there is no search with that id, or its results have been removed");
  if (!IsSearchId(id)) return unknown;
  absl::StatusOr<fs::Directory> directory = fs::Directory::Open(folder);
  absl::StatusOr<fs::File> file =
      directory.ok() ? directory->OpenFile(id, fs::Access::kReadWrite)
                     : directory.status();
  if (absl::IsNotFound(file.status())) return unknown;
  RETURN_IF_ERROR(InStore(file.status()));
  SearchLog log(*std::move(directory), id, *std::move(file));
  uint64_t offset = 0;
  ASSIGN_OR_RETURN(const std::optional<Record> first, log.Read(offset));
  if (!first || first->header().version() != kLogVersion) {
    return InStore(absl::DataLossError(
        "they are damaged, or from another version of Bailiff"));
  }
  log.header_ = first->header();
  return log;
}

absl::StatusOr<std::optional<SearchLog::Record>> SearchLog::Read(
    uint64_t& offset) const {
  std::string bytes(kSizeBytes, '\0');
  ASSIGN_OR_RETURN(size_t count, file_.ReadAt(offset, bytes));
  size_t size = 0;
  for (size_t i = 0; i < kSizeBytes; ++i) {
    size |= size_t{static_cast<uint8_t>(bytes[i])} << 8 * i;
  }
  if (count < kSizeBytes || size == 0 || size > kLargestRecord) {
    return std::nullopt;
  }
  bytes.resize(size);
  ASSIGN_OR_RETURN(count, file_.ReadAt(offset + kSizeBytes, bytes));
  Record record;
  if (count < size || !record.ParseFromString(bytes)) return std::nullopt;
  offset += kSizeBytes + size;
  return record;
}

absl::StatusOr<std::optional<SearchLog::Progress>> SearchLog::TakeOver() {
  if (!file_.TryLock()) return std::nullopt;
  Progress progress;
  size_ = 0;
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<Record> record, Read(size_));
    if (!record) break;
    progress.path = record->path();
    progress.line = record->line();
    progress.matches += record->found().matches_size();
    progress.ended = record->found().state() > v1::SearchPage::RUNNING;
  }
  RETURN_IF_ERROR(InStore(file_.Resize(size_)));
  return progress;
}

absl::Status SearchLog::Append(const Record& record) {
  std::string bytes(kSizeBytes, '\0');
  record.AppendToString(&bytes);
  for (size_t i = 0; i < kSizeBytes; ++i) {
    bytes[i] = static_cast<char>((bytes.size() - kSizeBytes) >> 8 * i);
  }
  RETURN_IF_ERROR(InStore(file_.WriteAt(size_, bytes)));
  size_ += bytes.size();
  return absl::OkStatus();
}

absl::Status SearchLog::RequestCancel() const {
  const absl::Status made = folder_.MakeFile(id_ + kCancelMark, 0600).status();
  return absl::IsAlreadyExists(made) ? absl::OkStatus() : InStore(made);
}

bool SearchLog::IsCancelRequested() const {
  return folder_.Inspect(id_ + kCancelMark).ok();
}

}  // namespace bailiff::file_ops
