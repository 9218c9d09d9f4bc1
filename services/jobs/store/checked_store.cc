#include <utility>

#include "base/status_macros.h"
#include "services/jobs/live/job_folder.h"
#include "services/jobs/live/time_limit.h"
#include "services/jobs/store/stores.h"

namespace bailiff::jobs {
namespace {

// An id becomes part of a path, so it is not taken on trust.
absl::Status CheckRecord(const v1::JobRecord& record,
                         const std::string& owner) {
  if (record.owner() == owner && IsJobId(record.job().id())) {
    return absl::OkStatus();
  }
  return absl::InternalError(
      "the host's job store returned a record that is not this owner's job");
}

class CheckedStore : public JobStore {
  // First, since the methods below need its return type.
  template <typename Method, typename... Arguments>
  auto Forward(Method method, const Arguments&... arguments) {
    return CallWithin(
        limit_, {}, "the host's job store",
        [store = store_, method, arguments...](const std::stop_token&) {
          return ((*store).*method)(arguments...);
        });
  }

 public:
  CheckedStore(std::shared_ptr<JobStore> store, absl::Duration limit)
      : store_(std::move(store)), limit_(limit) {}

  absl::StatusOr<v1::JobRecord> Insert(const v1::JobRecord& record,
                                       uint64_t max_live) override {
    return Checked(Forward(&JobStore::Insert, record, max_live),
                   record.owner());
  }

  absl::StatusOr<v1::JobRecord> Get(const std::string& owner,
                                    const std::string& id) override {
    return Checked(Forward(&JobStore::Get, owner, id), owner);
  }

  absl::StatusOr<v1::JobRecord> FindRequest(
      const std::string& owner, const std::string& request_id) override {
    return Checked(Forward(&JobStore::FindRequest, owner, request_id), owner);
  }

  absl::Status Update(const v1::JobRecord& record) override {
    return Forward(&JobStore::Update, record);
  }

  absl::Status Remove(const std::string& owner,
                      const std::string& id) override {
    return Forward(&JobStore::Remove, owner, id);
  }

  absl::StatusOr<std::vector<v1::JobRecord>> List(const std::string& owner,
                                                  const Query& query) override {
    ASSIGN_OR_RETURN(std::vector<v1::JobRecord> page,
                     Forward(&JobStore::List, owner, query));
    for (const v1::JobRecord& record : page) {
      RETURN_IF_ERROR(CheckRecord(record, owner));
    }
    return page;
  }

  absl::StatusOr<std::vector<v1::JobTotal>> Totals(
      const std::string& owner) override {
    return Forward(&JobStore::Totals, owner);
  }

 private:
  static absl::StatusOr<v1::JobRecord> Checked(
      absl::StatusOr<v1::JobRecord> record, const std::string& owner) {
    if (record.ok()) RETURN_IF_ERROR(CheckRecord(*record, owner));
    return record;
  }

  const std::shared_ptr<JobStore> store_;
  const absl::Duration limit_;
};

}  // namespace

std::shared_ptr<JobStore> NewCheckedStore(std::shared_ptr<JobStore> store,
                                          absl::Duration limit) {
  return std::make_shared<CheckedStore>(std::move(store), limit);
}

}  // namespace bailiff::jobs
