#include <algorithm>
#include <mutex>
#include <utility>

#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "services/jobs/store/stores.h"

namespace bailiff::jobs {
namespace {

class DefaultStore : public JobStore {
 public:
  explicit DefaultStore(std::string folder) : folder_(std::move(folder)) {}

  absl::StatusOr<v1::JobRecord> Insert(const v1::JobRecord& record,
                                       uint64_t max_live) override {
    const bool lasting = NeedsLastingRecord(record.job());
    ASSIGN_OR_RETURN(JobStore* const disk, Disk(/*create=*/lasting));
    JobStore* const home = lasting ? disk : memory_.get();
    JobStore* const other = lasting ? memory_.get() : disk;
    const std::lock_guard lock(insert_mutex_);
    ASSIGN_OR_RETURN(const auto elsewhere, other->Totals(record.owner()));
    for (const v1::JobTotal& total : elsewhere) {
      if (!IsFinal(total.state())) {
        max_live -= std::min(max_live, total.count());
      }
    }
    return home->Insert(record, max_live);
  }

  absl::StatusOr<v1::JobRecord> Get(const std::string& owner,
                                    const std::string& id) override {
    ASSIGN_OR_RETURN(JobStore* const home, HomeOf(owner, id));
    return home->Get(owner, id);
  }

  absl::StatusOr<v1::JobRecord> FindRequest(
      const std::string& owner, const std::string& request_id) override {
    ASSIGN_OR_RETURN(JobStore* const disk, Disk());
    return disk->FindRequest(owner, request_id);
  }

  absl::Status Update(const v1::JobRecord& record) override {
    ASSIGN_OR_RETURN(JobStore* const home,
                     HomeOf(record.owner(), record.job().id()));
    return home->Update(record);
  }

  absl::Status Remove(const std::string& owner,
                      const std::string& id) override {
    ASSIGN_OR_RETURN(JobStore* const home, HomeOf(owner, id));
    return home->Remove(owner, id);
  }

  absl::StatusOr<std::vector<v1::JobRecord>> List(const std::string& owner,
                                                  const Query& query) override {
    ASSIGN_OR_RETURN(JobStore* const disk, Disk());
    ASSIGN_OR_RETURN(std::vector<v1::JobRecord> page, disk->List(owner, query));
    ASSIGN_OR_RETURN(const auto more, memory_->List(owner, query));
    const auto middle = page.insert(page.end(), more.begin(), more.end());
    std::inplace_merge(
        page.begin(), middle, page.end(),
        [&](const v1::JobRecord& first, const v1::JobRecord& second) {
          return query.selection == Selection::kFinished
                     ? first.job().ended_us() < second.job().ended_us()
                     : Position::Of(first.job()) > Position::Of(second.job());
        });
    page.resize(std::min(page.size(), query.limit));
    return page;
  }

  absl::StatusOr<std::vector<v1::JobTotal>> Totals(
      const std::string& owner) override {
    ASSIGN_OR_RETURN(JobStore* const disk, Disk());
    ASSIGN_OR_RETURN(std::vector<v1::JobTotal> totals, disk->Totals(owner));
    ASSIGN_OR_RETURN(const auto more, memory_->Totals(owner));
    for (const v1::JobTotal& total : more) AddTotal(totals, total);
    return totals;
  }

 private:
  // An empty store stands for a database that does not exist yet.
  absl::StatusOr<JobStore*> Disk(bool create = false) {
    const std::lock_guard lock(open_mutex_);
    if (disk_ != nullptr) return disk_.get();
    if (!create &&
        absl::IsNotFound(Stat(JoinPath(folder_, kDatabaseName)).status())) {
      return empty_.get();
    }
    ASSIGN_OR_RETURN(disk_, OpenSqliteJobStore(folder_));
    return disk_.get();
  }

  absl::StatusOr<JobStore*> HomeOf(const std::string& owner,
                                   const std::string& id) {
    if (memory_->Get(owner, id).ok()) return memory_.get();
    return Disk();
  }

  const std::string folder_;
  const std::shared_ptr<JobStore> memory_ = NewMemoryJobStore();
  const std::shared_ptr<JobStore> empty_ = NewMemoryJobStore();
  std::mutex insert_mutex_;
  std::mutex open_mutex_;
  std::shared_ptr<JobStore> disk_;
};

}  // namespace

std::shared_ptr<JobStore> NewDefaultStore(std::string folder) {
  return std::make_shared<DefaultStore>(std::move(folder));
}

void AddTotal(std::vector<v1::JobTotal>& totals, const v1::JobTotal& more) {
  const auto place =
      std::ranges::lower_bound(totals, more.state(), {}, &v1::JobTotal::state);
  if (place == totals.end() || place->state() != more.state()) {
    totals.insert(place, more);
    return;
  }
  place->set_count(place->count() + more.count());
  place->set_output_bytes(place->output_bytes() + more.output_bytes());
}

}  // namespace bailiff::jobs
