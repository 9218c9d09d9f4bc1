#ifndef BAILIFF_TESTS_JOBS_JOB_SITE_H_
#define BAILIFF_TESTS_JOBS_JOB_SITE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "runner/engine/engine.h"
#include "services/jobs/options.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {

inline constexpr char kAllowAll[] = "default_verdict: ALLOW ";
// Long enough for a loaded machine. No passing test waits this long.
inline constexpr uint64_t kAmpleMs = 30'000;

// Polls, for what no call can wait for.
bool Eventually(const std::function<bool()>& condition);
bool IsAlive(int64_t pid);

// A request about one job, with any other fields in text format.
inline TextProto About(const std::string& id, const std::string& more = "") {
  return TextProto("job_id: '" + id + "' " + more);
}

// What callbacks on other threads have seen. Copies share it.
template <typename T>
class Collected {
 public:
  void Add(T value) const {
    const std::lock_guard lock(shared_->mutex);
    shared_->values.push_back(std::move(value));
  }
  std::vector<T> all() const {
    const std::lock_guard lock(shared_->mutex);
    return shared_->values;
  }

 private:
  struct Shared {
    std::mutex mutex;
    std::vector<T> values;
  };
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

// One runner's jobs. A helper's failure fails the test.
class JobHost {
 public:
  // `policy` goes without its version.
  explicit JobHost(const Scratch& scratch,
                   const std::string& policy = kAllowAll,
                   Jobs::Options options = {}, GuardCallback guard = nullptr);

  Jobs* operator->() { return jobs_.get(); }
  Jobs& operator*() { return *jobs_; }
  Engine& engine() { return *engine_; }

  // `more` is the rest of the request, in text format.
  absl::StatusOr<v1::StartJobResponse> TryStart(const std::string& command,
                                                const std::string& more = "");
  std::string Start(const std::string& command, const std::string& more = "");
  v1::Job Get(const std::string& id);
  v1::Job Wait(const std::string& id);
  v1::Job Stop(const std::string& id);
  v1::ListJobsResponse List(const std::string& request = "");
  void Type(const std::string& id, const std::string& bytes);
  // All of it, once the job has ended.
  std::string Output(const std::string& id, v1::Stream stream = v1::STDOUT);
  // Waits until the plain text of stdout has this in it.
  testing::AssertionResult Shows(const std::string& id,
                                 const std::string& text);

 private:
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Jobs> jobs_;
};

// A workspace and a state directory. It stops the jobs that a test leaves.
class JobSite : public testing::Test {
 protected:
  void TearDown() override;

  std::string JobsDirectory() const;
  int64_t SupervisorOf(const std::string& id) const;
  void KillSupervisor(const std::string& id) const;

  Scratch scratch_;
};

// Runs each test with attached jobs and with detached ones.
class EitherKind : public JobSite, public testing::WithParamInterface<bool> {
 protected:
  static std::string Kind() { return GetParam() ? " detached: true " : " "; }
};

}  // namespace bailiff

#endif  // BAILIFF_TESTS_JOBS_JOB_SITE_H_
