#ifndef BAILIFF_RUNNER_PRIVATE_FOLDERS_KEPT_SET_H_
#define BAILIFF_RUNNER_PRIVATE_FOLDERS_KEPT_SET_H_

// One workspace's kept folders on the disk, and the rules that bound them all.

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace bailiff::state {

// The homes of runs that had more rights.
inline constexpr char kFreshHomes[] = "fresh";

// What is known of the size of some folders. Walking them is slow, so between
// walks all that their file system has grown by is held against them.
struct Gauge {
  uint64_t bytes = 0;
  uint64_t grown_since = 0;
  uint64_t file_system_use = 0;
  int64_t measured_ns = 0;
  int64_t cost_ns = 0;
};

// Stored as it is. One that is lost is measured anew.
struct Ledger {
  uint64_t generation = 0;
  int64_t used_ns = 0;
  Gauge temp;
  Gauge home;
};

Ledger ReadLedger(const std::string& set);
void WriteLedger(const std::string& set, const Ledger& ledger);

// Whose set it is, for people and for the sweep.
struct SetOwner {
  std::string workspace;
  std::string birth_mark;
};

SetOwner ReadOwner(const std::string& set);
absl::Status WriteOwner(const std::string& set, const SetOwner& owner);

// Leaves the latest few of a set's fresh homes, and those in use.
void TrimFreshHomes(const std::string& set, absl::Time now);

enum class Sweep : uint8_t {
  // By the rules of age and size.
  kExpired,
  // Also every set whose workspace is gone.
  kOrphans,
};

// `sets` is the folder of all sets. None that is in use is touched.
void SweepSets(const std::string& sets, Sweep sweep, absl::Time now);

// False if it is in use.
absl::StatusOr<bool> RemoveUnlessInUse(const std::string& folder);

}  // namespace bailiff::state

#endif  // BAILIFF_RUNNER_PRIVATE_FOLDERS_KEPT_SET_H_
