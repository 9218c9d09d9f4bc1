#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "bailiff/jobs.h"
#include "services/jobs/store/stores.h"

namespace bailiff {
namespace {

// One owner's records, with an index for each way of asking.
struct Shelf {
  void Add(const v1::JobRecord& record) {
    const v1::Job& job = record.job();
    all.insert(JobStore::Position::Of(job));
    if (IsFinal(job.state())) {
      finished.emplace(job.ended_us(), job.id());
    } else {
      live.insert(JobStore::Position::Of(job));
    }
    if (!job.request_id().empty()) id_by_request[job.request_id()] = job.id();
    v1::JobTotal& total = totals[job.state()];
    total.set_state(job.state());
    total.set_count(total.count() + 1);
    total.set_output_bytes(total.output_bytes() + jobs::OutputBytes(job));
    records[job.id()] = record;
  }

  void Drop(const std::string& id) {
    const auto node = records.extract(id);
    if (node.empty()) return;
    const v1::Job& job = node.mapped().job();
    all.erase(JobStore::Position::Of(job));
    live.erase(JobStore::Position::Of(job));
    finished.erase({job.ended_us(), job.id()});
    id_by_request.erase(job.request_id());
    v1::JobTotal& total = totals[job.state()];
    total.set_count(total.count() - 1);
    total.set_output_bytes(total.output_bytes() - jobs::OutputBytes(job));
    if (total.count() == 0) totals.erase(job.state());
  }

  std::map<std::string, v1::JobRecord> records;
  std::map<std::string, std::string> id_by_request;
  std::set<JobStore::Position, std::greater<>> all;
  std::set<JobStore::Position, std::greater<>> live;
  std::set<std::pair<int64_t, std::string>> finished;
  std::map<v1::Job::State, v1::JobTotal> totals;
};

class MemoryStore : public JobStore {
 public:
  absl::StatusOr<v1::JobRecord> Insert(const v1::JobRecord& record,
                                       uint64_t max_live) override {
    const std::lock_guard lock(mutex_);
    Shelf& shelf = shelves_[record.owner()];
    const auto earlier = shelf.id_by_request.find(record.job().request_id());
    if (earlier != shelf.id_by_request.end()) {
      return shelf.records[earlier->second];
    }
    if (shelf.live.size() >= max_live) return jobs::TooManyLive();
    if (shelf.records.contains(record.job().id())) {
      return absl::AlreadyExistsError("the job's id is taken");
    }
    shelf.Add(record);
    return record;
  }

  absl::StatusOr<v1::JobRecord> Get(const std::string& owner,
                                    const std::string& id) override {
    const std::lock_guard lock(mutex_);
    const Shelf& shelf = shelves_[owner];
    const auto found = shelf.records.find(id);
    if (found == shelf.records.end()) return jobs::NoSuchRecord();
    return found->second;
  }

  absl::StatusOr<v1::JobRecord> FindRequest(
      const std::string& owner, const std::string& request_id) override {
    const std::lock_guard lock(mutex_);
    Shelf& shelf = shelves_[owner];
    const auto found = shelf.id_by_request.find(request_id);
    if (found == shelf.id_by_request.end()) return jobs::NoSuchRecord();
    return shelf.records[found->second];
  }

  absl::Status Update(const v1::JobRecord& record) override {
    const std::lock_guard lock(mutex_);
    Shelf& shelf = shelves_[record.owner()];
    const auto found = shelf.records.find(record.job().id());
    if (found == shelf.records.end() ||
        found->second.revision() + 1 != record.revision()) {
      return jobs::StaleRevision();
    }
    shelf.Drop(record.job().id());
    shelf.Add(record);
    return absl::OkStatus();
  }

  absl::Status Remove(const std::string& owner,
                      const std::string& id) override {
    const std::lock_guard lock(mutex_);
    shelves_[owner].Drop(id);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<v1::JobRecord>> List(const std::string& owner,
                                                  const Query& query) override {
    const std::lock_guard lock(mutex_);
    Shelf& shelf = shelves_[owner];
    std::vector<v1::JobRecord> page;
    if (query.selection == Selection::kFinished) {
      for (const auto& [ended, id] : shelf.finished) {
        if (page.size() == query.limit) break;
        page.push_back(shelf.records[id]);
      }
      return page;
    }
    const auto& index =
        query.selection == Selection::kLive ? shelf.live : shelf.all;
    auto next = query.before ? index.upper_bound(*query.before) : index.begin();
    for (; next != index.end() && page.size() < query.limit; ++next) {
      page.push_back(shelf.records[next->id]);
    }
    return page;
  }

  absl::StatusOr<std::vector<v1::JobTotal>> Totals(
      const std::string& owner) override {
    const std::lock_guard lock(mutex_);
    std::vector<v1::JobTotal> totals;
    for (const auto& [state, total] : shelves_[owner].totals) {
      totals.push_back(total);
    }
    return totals;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Shelf> shelves_;
};

}  // namespace

std::shared_ptr<JobStore> NewMemoryJobStore() {
  return std::make_shared<MemoryStore>();
}

}  // namespace bailiff
