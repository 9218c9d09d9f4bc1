#ifndef BAILIFF_SERVE_SUBSCRIPTIONS_H_
#define BAILIFF_SERVE_SUBSCRIPTIONS_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "bailiff/jobs.h"
#include "serve/client.h"

namespace bailiff::serve {

inline constexpr uint32_t kMaxSubscriptions = 256;

// Passes job events on to the client.
class Subscriptions {
 public:
  // Returns the subscription's id.
  absl::StatusOr<std::string> Add(Jobs& jobs,
                                  const v1::SubscribeRequest& request,
                                  const std::shared_ptr<Client>& client,
                                  const std::string& call_id,
                                  std::stop_token stop);

  // Harmless for one that has ended.
  void Remove(const std::string& id);

 private:
  struct Entry {
    ~Entry() {
      removed.request_stop();
      if (keeper.joinable()) keeper.join();
    }

    std::stop_source removed;
    std::atomic<bool> ended = false;
    // Holds the subscription, and tells the client of its end.
    std::thread keeper;
  };

  std::mutex mutex_;
  uint64_t last_id_ = 0;
  std::map<std::string, Entry> entries_;
};

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_SUBSCRIPTIONS_H_
