#ifndef BAILIFF_SERVICES_FILES_SEARCH_SEARCHES_H_
#define BAILIFF_SERVICES_FILES_SEARCH_SEARCHES_H_

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>

#include "absl/status/statusor.h"
#include "bailiff/v1/search.pb.h"
#include "policy/scope/scope.h"
#include "services/files/search/search_log.h"
#include "services/files/tree/tree.h"

namespace bailiff::file_ops {

// One owner's searches of one workspace. Safe to share between threads.
class Searches {
 public:
  // `scope` must outlive this.
  Searches(const Scope& scope, std::string owner_key)
      : scope_(scope), owner_key_(std::move(owner_key)) {}
  // Interrupts the searches under way. Whoever next reads one goes on with it.
  ~Searches();

  absl::StatusOr<v1::SearchPage> Start(const std::shared_ptr<const Tree>& tree,
                                       const Node& top,
                                       const v1::StartSearchRequest& request,
                                       const std::stop_token& stop);
  absl::StatusOr<v1::SearchPage> Read(const std::shared_ptr<const Tree>& tree,
                                      const v1::ReadSearchRequest& request,
                                      const std::stop_token& stop);
  absl::StatusOr<v1::CancelSearchResponse> Cancel(
      const v1::CancelSearchRequest& request);

 private:
  struct Running {
    std::stop_source stop;
    std::thread thread;
    // Set when the thread has nothing left to do.
    std::optional<absl::Status> outcome;
  };

  std::string LogFolder() const;
  std::string FileSettingsDigest() const;
  absl::StatusOr<SearchLog> OpenLog(const std::string& id) const;
  absl::Status Launch(const std::shared_ptr<const Tree>& tree, SearchLog log,
                      SearchLog::Progress progress);
  // Sees to it that somebody does the search. False if it has ended.
  absl::StatusOr<bool> KeepGoing(const std::shared_ptr<const Tree>& tree,
                                 const std::string& id);
  void Announce();

  const Scope& scope_;
  const std::string owner_key_;
  std::mutex mutex_;
  std::condition_variable_any news_;
  uint64_t news_count_ = 0;
  std::map<std::string, Running> running_;
};

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_SEARCH_SEARCHES_H_
