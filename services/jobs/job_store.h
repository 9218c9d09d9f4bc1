#ifndef BAILIFF_SERVICES_JOBS_JOB_STORE_H_
#define BAILIFF_SERVICES_JOBS_JOB_STORE_H_

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/job.pb.h"

namespace bailiff {

inline bool IsFinal(v1::Job::State state) {
  return state >= v1::Job::SUCCEEDED;
}

// Where job records are kept. A host may implement it. Methods are called from
// many threads and must not throw. Each is atomic, and what it acknowledges is
// kept. No method sees another owner's records.
class JobStore {
 public:
  // A place in the order of creation.
  struct Position {
    static Position Of(const v1::Job& job) {
      return {job.created_us(), job.id()};
    }
    auto operator<=>(const Position&) const = default;

    int64_t created_us = 0;
    std::string id;
  };

  enum class Selection : uint8_t {
    // These two by `Position`, greatest first.
    kAll,
    kLive,
    // By `ended_us`, least first.
    kFinished,
  };

  struct Query {
    Selection selection = Selection::kAll;
    // Only records with a lesser position. Never set with `kFinished`.
    std::optional<Position> before;
    size_t limit = 0;
  };

  virtual ~JobStore() = default;

  // Adds the record and returns it. If the owner has one with the same,
  // non-empty `job.request_id`, returns that one and adds nothing. Otherwise,
  // with `max_live` of the owner's records not final, it is ResourceExhausted.
  virtual absl::StatusOr<v1::JobRecord> Insert(const v1::JobRecord& record,
                                               uint64_t max_live) = 0;

  // Both are NotFound if there is none.
  virtual absl::StatusOr<v1::JobRecord> Get(const std::string& owner,
                                            const std::string& id) = 0;
  virtual absl::StatusOr<v1::JobRecord> FindRequest(
      const std::string& owner, const std::string& request_id) = 0;

  // Replaces the record whose revision is one less than this one's. Aborted if
  // there is none, because another writer came first.
  virtual absl::Status Update(const v1::JobRecord& record) = 0;

  // Removing a record that is not there succeeds.
  virtual absl::Status Remove(const std::string& owner,
                              const std::string& id) = 0;

  virtual absl::StatusOr<std::vector<v1::JobRecord>> List(
      const std::string& owner, const Query& query) = 0;

  // One for each state that has records. `output_bytes` sums their
  // `stdout_bytes` and `stderr_bytes`.
  virtual absl::StatusOr<std::vector<v1::JobTotal>> Totals(
      const std::string& owner) = 0;
};

std::shared_ptr<JobStore> NewMemoryJobStore();

// Opens or makes "jobs.db" in `folder`, which only this user may enter. Many
// processes can share it.
absl::StatusOr<std::shared_ptr<JobStore>> OpenSqliteJobStore(
    const std::string& folder);

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_JOBS_JOB_STORE_H_
