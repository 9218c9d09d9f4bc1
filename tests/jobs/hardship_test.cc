// Jobs whose host is short of threads, or gives up on a call.

#include <pthread.h>

#include "tests/jobs/job_site.h"

namespace bailiff {
namespace {

// While it lasts, a new thread of this process asks for an impossible stack.
class ThreadShortage {
 public:
  ThreadShortage() {
    pthread_getattr_default_np(&usual_);
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, size_t{1} << 60);
    pthread_setattr_default_np(&impossible);
    pthread_attr_destroy(&impossible);
  }
  ThreadShortage(const ThreadShortage&) = delete;
  ThreadShortage& operator=(const ThreadShortage&) = delete;
  ~ThreadShortage() {
    pthread_setattr_default_np(&usual_);
    pthread_attr_destroy(&usual_);
  }

 private:
  pthread_attr_t usual_;
};

TEST_F(JobSite, RunningOutOfThreadsIsAnErrorAndNoCrash) {
  constexpr char kCause[] = "start a thread";
  JobHost host(scratch_);
  JobHost with_store(scratch_, kAllowAll, {.job_store = NewMemoryJobStore()});
  const std::string deaf = host.Start("sleep 99", "open_input: true");
  v1::WriteInputRequest flood = About(deaf);
  flood.set_data(std::string(1 << 20, 'x'));
  {
    const ThreadShortage shortage;
    ASSERT_OK_AND_ASSIGN(const auto started, host.TryStart("touch x"));
    EXPECT_EQ(started.job().state(), v1::Job::FAILED);
    EXPECT_THAT(started.job().result().message(), testing::HasSubstr(kCause));
    EXPECT_THAT(host.TryStart("touch x", "request_id: 'k'"), FailsWith(kCause));
    EXPECT_THAT(
        host->Subscribe({},
                        [](const v1::JobEvent&) { return absl::OkStatus(); })
            .status(),
        FailsWith(kCause));
    EXPECT_THAT(host->WriteInput(flood), FailsWith(kCause));
    EXPECT_THAT(with_store->ListJobs({}), FailsWith(kCause));
    EXPECT_EQ(host.Stop(deaf).state(), v1::Job::STOPPED);
  }
  EXPECT_FALSE(scratch_.Exists("ws/x"));
  EXPECT_EQ(host.Output(host.Start("echo on", "request_id: 'k'")), "on\n");
}

TEST_F(JobSite, ACallThatIsCancelledAlreadyStartsAndWritesNothing) {
  JobHost host(scratch_);
  const std::string id = host.Start("cat", "open_input: true");
  std::stop_source cancelled;
  cancelled.request_stop();
  const absl::StatusOr<v1::StartJobResponse> started = host->StartJob(
      TextProto("run { command: 'true' }"), cancelled.get_token());
  EXPECT_TRUE(!started.ok() || started->has_refusal());
  EXPECT_EQ(host.List().jobs_size(), 1);
  EXPECT_THAT(host->WriteInput(About(id, "data: 'no'"), cancelled.get_token()),
              FailsWith("cancelled"));
  ASSERT_OK(host->WriteInput(About(id, "data: 'yes' close: true")));
  EXPECT_EQ(host.Output(id), "yes");
}

}  // namespace
}  // namespace bailiff
