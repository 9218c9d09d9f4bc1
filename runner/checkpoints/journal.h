#ifndef BAILIFF_RUNNER_CHECKPOINTS_JOURNAL_H_
#define BAILIFF_RUNNER_CHECKPOINTS_JOURNAL_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/fs/directory.h"
#include "runner/checkpoints/record.pb.h"

namespace bailiff::checkpoint {

inline constexpr char kJournalName[] = "journal";

// What lets another process seal a checkpoint whose own was killed.
class Journal {
 public:
  // One that writes nothing.
  Journal() = default;
  static absl::StatusOr<Journal> Create(const fs::Directory& folder);

  // Gives `take` each whole event until it returns false. Returns when the
  // journal was last written or touched.
  static absl::StatusOr<absl::Time> Replay(
      const fs::Directory& folder, absl::FunctionRef<bool(Event&)> take);

  void Add(const Event& event);
  // After one failure it writes no more: what follows a gap would mislead.
  absl::Status Flush();
  // Shows that the command was still running at this moment.
  void Touch() const;

 private:
  fs::File file_;
  std::string unwritten_;
};

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_RUNNER_CHECKPOINTS_JOURNAL_H_
