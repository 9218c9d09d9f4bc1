#ifndef BAILIFF_RUNNER_CHECKPOINTS_KEEPER_H_
#define BAILIFF_RUNNER_CHECKPOINTS_KEEPER_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "absl/status/status.h"
#include "runner/checkpoints/trace.h"

namespace bailiff::checkpoint {

// Puts old content into an open checkpoint, as far as there is room for it.
// What it cannot keep is marked as lost, and the change goes ahead.
class Keeper {
 public:
  // `used` counts against the policy's `keep_bytes`.
  Keeper(Trace& trace, const v1::UndoPolicy& policy, uint64_t used)
      : trace_(trace), policy_(policy), used_(used) {}

  // For a file that is to be written in place.
  void KeepContent(const std::string& path, const Name& name);
  // For a name that is to go. With `by_copy`, its file may live on unnoticed.
  void KeepName(const std::string& path, Name& name, bool by_copy);
  // For a file that is to change after it has lost its name. False if it is not
  // one of this checkpoint's, and so may be a link in another.
  bool KeepNameless(FileId file, bool written);

  uint64_t used() const { return used_; }

 private:
  absl::Status TakeRoom(uint64_t bytes);
  void Copy(std::string from, Item& item);
  void KeepOnce(const std::string& path, uint32_t slot);

  Trace& trace_;
  const v1::UndoPolicy& policy_;
  uint64_t used_;
  // What may be added before the disk is looked at again.
  uint64_t room_ = 0;
  // Files that have lost a name and still have one, each with the slot of the
  // item that answers for it, if any does.
  std::map<FileId, std::optional<uint32_t>> unnamed_;
};

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_RUNNER_CHECKPOINTS_KEEPER_H_
