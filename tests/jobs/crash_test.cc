#include <map>
#include <random>
#include <thread>

#include "absl/strings/str_split.h"
#include "tests/jobs/job_site.h"

namespace bailiff {
namespace {

struct Crash {
  std::string name;
  bool detached = true;
  std::string victim = "none";
  // How far through an undisturbed job's life the kill comes.
  double fraction = 0;

  std::string Command() const {
    return "echo x >> " + name + "; echo output; sleep 0.02; exit 3";
  }
};

class Crashes : public JobSite {
 protected:
  // What the host printed: the job's id, then the time that it all took.
  std::vector<std::string> RunHost(const Crash& crash, int64_t life_us) {
    return absl::StrSplit(
        scratch_
            .Shell(absl::StrCat(
                DataPath("tests/jobs/job_host"), " ", scratch_.path(),
                crash.detached ? " detached " : " attached ", crash.name, " '",
                crash.Command(), "' ", crash.victim, " ",
                static_cast<int64_t>(crash.fraction * life_us)))
            .out,
        '\n', absl::SkipEmpty());
  }

  int64_t MeasureLife(Crash crash) {
    crash.name += "-undisturbed";
    crash.victim = "none";
    const std::vector<std::string> printed = RunHost(crash, 0);
    EXPECT_EQ(printed.size(), 2);
    return printed.size() == 2 ? std::stoll(printed[1]) : 0;
  }

  // Crashes, then asks again as a restarted host would. Says how it came out.
  std::string Recover(JobHost& host, const Crash& crash, int64_t life_us) {
    SCOPED_TRACE(crash.name + ", killing the " + crash.victim);
    const std::vector<std::string> printed = RunHost(crash, life_us);
    const bool acknowledged = !printed.empty();
    const v1::StartJobResponse again =
        host.TryStart(crash.Command(),
                      absl::StrCat("request_id: '", crash.name,
                                   "' detached: ", crash.detached))
            .value();
    const v1::Job job = host.Wait(again.job().id());
    if (acknowledged) {
      EXPECT_TRUE(again.reused());
      EXPECT_EQ(job.id(), printed[0]);
    }
    const std::string runs = scratch_.Read("ws/" + crash.name);
    if (job.state() == v1::Job::UNKNOWN_OUTCOME) {
      EXPECT_TRUE(again.reused());
      EXPECT_FALSE(acknowledged && crash.detached && crash.victim == "host");
      EXPECT_THAT(runs, testing::AnyOf("", "x\n"));
      return "unknown";
    }
    EXPECT_EQ(job.state(), v1::Job::FAILED) << job.DebugString();
    EXPECT_EQ(job.result().exit_code(), 3) << job.DebugString();
    EXPECT_EQ(host.Output(job.id()), "output\n");
    EXPECT_EQ(runs, "x\n");
    return again.reused() ? "finished" : "never recorded";
  }
};

TEST_F(Crashes, NoJobRunsTwiceIsLostOrIsWronglyReported) {
  JobHost host(scratch_, std::string(kAllowAll) + "jobs { keep_jobs: 1000 }");
  const Collected<std::string> outcomes;
  std::vector<std::jthread> workers(4);
  for (size_t worker = 0; worker < workers.size(); ++worker) {
    workers[worker] = std::jthread([&, worker] {
      std::mt19937 random(worker);
      int64_t life_us = 0;
      for (int round = 0; round < 50; ++round) {
        const Crash crash{
            .name = absl::StrCat("job-", worker, "-", round),
            .detached = worker != 0,
            .victim = worker != 0 && random() % 2 == 0 ? "supervisor" : "host",
            .fraction = static_cast<double>(random() % 1000) / 900};
        // The machine's load changes.
        if (round % 10 == 0) life_us = MeasureLife(crash);
        outcomes.Add(Recover(host, crash, life_us));
      }
    });
  }
  workers.clear();

  std::map<std::string, int> counts;
  for (const std::string& outcome : outcomes.all()) ++counts[outcome];
  RecordProperty("outcomes", testing::PrintToString(counts));
  EXPECT_EQ(counts.size(), 3) << "the kills missed a stage of the job's life";
  EXPECT_EQ(host.List("live_only: true").jobs_size(), 0);
  const v1::ListJobsResponse all = host.List("page_size: 1000");
  EXPECT_EQ(all.jobs_size(), 200 + 20);
  for (const v1::Job& job : all.jobs()) {
    EXPECT_LE(scratch_.Read("ws/" + job.request_id()).size(), 2);
  }
}

}  // namespace
}  // namespace bailiff
