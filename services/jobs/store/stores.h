#ifndef BAILIFF_SERVICES_JOBS_STORE_STORES_H_
#define BAILIFF_SERVICES_JOBS_STORE_STORES_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "bailiff/jobs.h"

namespace bailiff::jobs {

inline constexpr char kDatabaseName[] = "jobs.db";

// Whether the job's record must outlast this process. A request id has to, or a
// crash would let its job run twice.
inline bool NeedsLastingRecord(const v1::Job& job) {
  return job.detached() || !job.request_id().empty();
}

// Bailiff's own two stores as one: SQLite in `folder` for the records that must
// last, and memory for the rest. The database is made by the first such record.
std::shared_ptr<JobStore> NewDefaultStore(std::string folder);

// A host's store, with a time limit on each call and a check of each answer.
std::shared_ptr<JobStore> NewCheckedStore(std::shared_ptr<JobStore> store,
                                          absl::Duration limit);

inline uint64_t OutputBytes(const v1::Job& job) {
  return job.stdout_bytes() + job.stderr_bytes();
}

// Adds to the total of the same state, keeping them in the order of states.
void AddTotal(std::vector<v1::JobTotal>& totals, const v1::JobTotal& more);

inline absl::Status NoSuchRecord() {
  return absl::NotFoundError("no such job");
}
inline absl::Status TooManyLive() {
  return absl::ResourceExhaustedError("too many jobs are running");
}
inline absl::Status StaleRevision() {
  return absl::AbortedError("another writer has changed the job's record");
}

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_STORE_STORES_H_
