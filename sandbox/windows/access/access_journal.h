#ifndef BAILIFF_SANDBOX_WINDOWS_ACCESS_ACCESS_JOURNAL_H_
#define BAILIFF_SANDBOX_WINDOWS_ACCESS_ACCESS_JOURNAL_H_

#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "sandbox/windows/access/access_list.h"
#include "sandbox/windows/access/access_plan.h"

namespace bailiff::win32 {

// Keeps access entries on the user's files for as long as it lives. Safe to
// share between threads.
//
// Each entry is written to a file in `folder` before it is applied. The file
// stays open, so one that nobody has open was left by a crash, and whichever
// journal next changes anything removes its entries. An entry that several
// journals list goes with the last of them.
class AccessJournal {
 public:
  // The same for all of the user's processes, whatever their environments.
  static absl::StatusOr<std::string> UsualFolder();

  explicit AccessJournal(std::string folder,
                         std::shared_ptr<FileAccessLists> lists =
                             std::make_shared<FileAccessLists>())
      : folder_(std::move(folder)), lists_(std::move(lists)) {}
  ~AccessJournal();

  // Applies those that are missing, on the files that exist.
  absl::Status Hold(const AccessEntries& entries);

 private:
  absl::StatusOr<Handle> LockFolder() const;
  absl::StatusOr<AccessEntries> FindMissing(const AccessEntries& entries) const;
  // Returns what the remaining journals list.
  absl::StatusOr<AccessEntries> UndoAbandoned() const;
  absl::Status Record(const AccessEntries& entries);

  const std::string folder_;
  const std::shared_ptr<FileAccessLists> lists_;
  std::mutex mutex_;
  Handle file_;
  AccessEntries recorded_;
  // Those that `Hold` has dealt with.
  AccessEntries settled_;
};

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_ACCESS_ACCESS_JOURNAL_H_
