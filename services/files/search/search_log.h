#ifndef BAILIFF_SERVICES_FILES_SEARCH_SEARCH_LOG_H_
#define BAILIFF_SERVICES_FILES_SEARCH_SEARCH_LOG_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/fs/directory.h"
#include "services/files/search/record.pb.h"

namespace bailiff::file_ops {

// The stored request and results of one search. Any number of processes read
// it. The one that holds its lock is doing the search, and appends.
class SearchLog {
 public:
  using Record = internal::SearchRecord;

  // How far a search has come.
  struct Progress {
    std::string path;
    uint64_t line = 0;
    uint64_t matches = 0;
    bool ended = false;
  };

  // Holds the lock. It first removes the oldest logs in `folder` if need be.
  static absl::StatusOr<SearchLog> Create(const std::string& folder,
                                          Record::Header header);
  static absl::StatusOr<SearchLog> Open(const std::string& folder,
                                        const std::string& id);

  const std::string& id() const { return id_; }
  const Record::Header& header() const { return header_; }

  // Moves `offset` past the record. Empty if no whole one is there.
  absl::StatusOr<std::optional<Record>> Read(uint64_t& offset) const;

  // Takes the lock, and drops a record that was cut off. Empty if another
  // opening has the lock.
  absl::StatusOr<std::optional<Progress>> TakeOver();
  // These two need the lock.
  absl::Status Append(const Record& record);
  uint64_t size() const { return size_; }

  // Whoever does the search sees this, now or later.
  absl::Status RequestCancel() const;
  bool IsCancelRequested() const;

 private:
  SearchLog(fs::Directory folder, std::string id, fs::File file)
      : folder_(std::move(folder)),
        id_(std::move(id)),
        file_(std::move(file)) {}

  fs::Directory folder_;
  std::string id_;
  fs::File file_;
  Record::Header header_;
  uint64_t size_ = 0;
};

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_SEARCH_SEARCH_LOG_H_
