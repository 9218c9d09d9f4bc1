#ifndef BAILIFF_SERVE_RUNNERS_H_
#define BAILIFF_SERVE_RUNNERS_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "bailiff/bailiff.hpp"
#include "bailiff/policy.h"
#include "bailiff/v1/service.pb.h"
#include "serve/approvals.h"
#include "serve/client.h"
#include "serve/options.h"
#include "serve/workspaces.h"

namespace bailiff::serve {

inline constexpr uint32_t kMaxRunners = 64;

struct RunnerSpec {
  // Empty for the first runner.
  std::string id;
  Workspace workspace;
  std::string owner_key;
  // What the client added to the server's policy.
  v1::Policy added;
};

// A call keeps the one that it began with, even once that has been replaced.
struct HostedRunner {
  RunnerSpec spec;
  Policy policy;
  std::unique_ptr<Runner> runner;
  // Unset if the client answers no approvals.
  Asker ask;
  // Calls that have been accepted, and may yet start an attached job.
  std::atomic<int> attached_starts = 0;
};

// The client's runners. None has more than the server's policy gives. For one
// thread at a time.
class Runners {
 public:
  Runners(Policy policy, const ServiceOptions& options,
          std::shared_ptr<Client> client);

  absl::Status OpenFirst();
  absl::StatusOr<v1::OpenRunnerResponse> Open(
      const v1::OpenRunnerRequest& request);
  absl::StatusOr<std::shared_ptr<HostedRunner>> Find(
      const std::string& id) const;
  absl::Status ReplacePolicy(const std::string& id, const v1::Policy& added);
  // For the first runner, and those that are opened later.
  absl::Status SetAsksClient(bool asks);
  // The runner ends with its last call.
  absl::Status Remove(const std::string& id);

 private:
  // Makes the runner, and only then drops any that had its id.
  absl::Status Install(RunnerSpec spec);

  const Policy policy_;
  const ServiceOptions& options_;
  const std::shared_ptr<Client> client_;
  bool asks_client_ = false;
  uint64_t last_id_ = 0;
  std::map<std::string, std::shared_ptr<HostedRunner>> runners_;
};

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_RUNNERS_H_
