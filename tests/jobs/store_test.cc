#include <atomic>
#include <cstdlib>
#include <random>
#include <set>

#include "absl/strings/str_format.h"
#include "base/file.h"
#include "services/jobs/event_log.h"
#include "services/jobs/job_request.h"
#include "services/jobs/options.h"
#include "services/jobs/store/stores.h"
#include "tests/jobs/job_site.h"

namespace bailiff {
namespace {

using testing::HasSubstr;
using Selection = JobStore::Selection;

v1::JobRecord NumberedRecord(int number) {
  v1::JobRecord record = TextProto("revision: 1 job { state: STARTING }");
  record.mutable_job()->set_id(absl::StrFormat("%012x", number));
  record.mutable_job()->set_created_us(number / 2);
  return record;
}

std::string Shown(const absl::Status& status) { return status.ToString(); }
std::string Shown(const google::protobuf::Message& message) {
  return message.ShortDebugString();
}
template <typename T>
std::string Shown(const std::vector<T>& values) {
  std::string text;
  for (const T& value : values) text += Shown(value) + "\n";
  return text;
}
template <typename T>
std::string Shown(const absl::StatusOr<T>& result) {
  return result.ok() ? Shown(*result) : Shown(result.status());
}

TEST_F(JobSite, TheSqliteAndMemoryStoresAgree) {
  const auto sqlite = OpenSqliteJobStore(JobsDirectory()).value();
  const auto memory = NewMemoryJobStore();
  std::set<absl::StatusCode> codes;
  const auto both = [&](auto operation) {
    const auto expected = operation(*memory);
    ASSERT_EQ(Shown(operation(*sqlite)), Shown(expected));
    codes.insert(StatusOf(expected).code());
  };
  std::mt19937 random(3);
  for (int step = 1; step < 150 && !HasFailure(); ++step) {
    const std::string owner = random() % 4 == 0 ? "a'\"" : "";
    v1::JobRecord record = NumberedRecord(step);
    record.set_owner(owner);
    if (random() % 2 == 0) {
      record.mutable_job()->set_request_id(absl::StrCat(random() % 20));
    }
    both([&](JobStore& store) { return store.Insert(record, 20); });

    const v1::Job earlier = NumberedRecord(random() % step).job();
    both([&](JobStore& store) { return store.Get(owner, earlier.id()); });
    record = memory->Get(owner, earlier.id()).value_or(record);
    record.set_revision(record.revision() + random() % 2);
    record.mutable_job()->set_state(v1::Job::State(2 + random() % 4));
    record.mutable_job()->set_ended_us(random() % 50);
    record.mutable_job()->set_stdout_bytes(random() % 50);
    both([&](JobStore& store) { return store.Update(record); });
    if (random() % 5 == 0) {
      both([&](JobStore& store) { return store.Remove(owner, earlier.id()); });
    }

    JobStore::Query query{Selection(random() % 3), std::nullopt, random() % 9};
    if (query.selection != Selection::kFinished && random() % 2 == 0) {
      query.before = JobStore::Position::Of(earlier);
    }
    both([&](JobStore& store) { return store.List(owner, query); });
    both([&](JobStore& store) { return store.Totals(owner); });
    both([&](JobStore& store) { return store.FindRequest(owner, "7"); });
  }
  EXPECT_THAT(codes,
              testing::IsSupersetOf({absl::StatusCode::kAborted,
                                     absl::StatusCode::kResourceExhausted}));
}

TEST_F(JobSite, ARevisionDetectsASecondWriter) {
  const auto first = OpenSqliteJobStore(JobsDirectory()).value();
  const auto second = OpenSqliteJobStore(JobsDirectory()).value();
  v1::JobRecord record = NumberedRecord(1);
  ASSERT_OK(first->Insert(record, 1));
  record.set_revision(2);
  EXPECT_OK(second->Update(record));
  EXPECT_THAT(first->Update(record), FailsWith("another writer"));
}

TEST_F(JobSite, AVersionOneStoreOpens) {
  const std::string state = scratch_ / "out";
  scratch_.Setup("cp -rL " + DataPath("testdata/jobs/v1") +
                 "/jobs ../out; chmod -R u+w,go+rx ../out");
  Jobs jobs({.state_directory = state});
  ASSERT_OK_AND_ASSIGN(const auto page, jobs.ListJobs({}));
  std::vector<std::string> seen;
  for (const v1::Job& job : page.jobs()) {
    seen.push_back(job.label() + " " + v1::Job::State_Name(job.state()));
  }
  EXPECT_THAT(seen, testing::ElementsAre("lost UNKNOWN_OUTCOME",
                                         "unseen FAILED", "build SUCCEEDED"));
  EXPECT_EQ(jobs.ReadOutput(About("00000000000a")).value().data(), "built\n");
  ASSERT_OK_AND_ASSIGN(const auto both,
                       jobs.ReadOutput(About("00000000000a", "stream: BOTH")));
  EXPECT_THAT(both.data(), testing::StartsWith("built\n"));
  EXPECT_TRUE(both.unordered());
  EXPECT_EQ(jobs.GetJob(About("00000000000b"))->job().result().exit_code(), 3);
  EXPECT_EQ(Stat(state + "/jobs")->permissions, 0700);
  // A replay still matches.
  EXPECT_EQ(OpenSqliteJobStore(state + "/jobs")
                .value()
                ->FindRequest("", "build-1")
                ->request_digest(),
            jobs::RequestDigest(TextProto("run { command: 'make' }"), "/app"));
}

TEST_F(JobSite, ANewerOrDamagedStoreIsRefusedAndLeftAlone) {
  ASSERT_OK(OpenSqliteJobStore(JobsDirectory())
                .value()
                ->Insert(NumberedRecord(1), 1));
  const std::string file = "home/.local/state/bailiff/jobs/jobs.db";
  const std::string good = scratch_.Read(file);
  ASSERT_GT(good.size(), 8192);
  std::string newer = good;
  newer[63] = 2;  // The last byte of the header's user_version.
  const std::pair<std::string, std::string> kCases[] = {
      {newer, "has version 2"},
      {std::string(good.size(), 'x'), "is damaged"},
      {good.substr(0, 5000), "is damaged"},
      {"", "has been emptied"},
      {good.substr(0, 4096) + std::string(good.size() - 4096, 'x'),
       "is damaged"},
  };
  for (const auto& [bytes, fault] : kCases) {
    scratch_.Write(file, bytes);
    JobHost host(scratch_);
    EXPECT_THAT(host->ListJobs({}), FailsWith(fault));
    EXPECT_THAT(host.TryStart("touch x", "detached: true"), FailsWith(fault));
    EXPECT_TRUE(scratch_.Read(file) == bytes);
  }
  EXPECT_FALSE(scratch_.Exists("ws/x"));
}

TEST_F(JobSite, AStoreThatWasNeverFinishedOrWasMovedAwayStartsAfresh) {
  const std::string file = "home/.local/state/bailiff/jobs/jobs.db";
  scratch_.Write(file, "");
  for (int round = 0; round < 2; ++round) {
    ASSERT_OK_AND_ASSIGN(const auto store, OpenSqliteJobStore(JobsDirectory()));
    EXPECT_OK(store->Insert(NumberedRecord(1), 1));
    scratch_.Setup("rm ../" + file);
  }
}

// It runs a second time, in a namespace in which it can mount a small disk.
TEST_F(JobSite, AFullDiskIsAClearErrorAndLosesNothing) {
  if (std::getenv("BAILIFF_TEST_CAN_MOUNT") == nullptr) {
    if (scratch_.Shell("unshare -Urm true").status != 0) {
      GTEST_SKIP() << "a small disk needs a user namespace";
    }
    const ShellResult inner = scratch_.Shell(absl::StrCat(
        "cd ", *CurrentDirectory(), "; BAILIFF_TEST_CAN_MOUNT=1 unshare -Urm ",
        *RealPath("/proc/self/exe"), " --gtest_filter='*AFullDisk*'"));
    EXPECT_EQ(inner.status, 0) << inner.out << inner.err;
    return;
  }
  const std::string disk = JobsDirectory();
  scratch_.Setup("mkdir -p " + disk + "; mount -t tmpfs -o size=64m x " + disk);
  JobHost host(scratch_);
  const std::string quiet =
      host.Start("cat", "detached: true open_input: true");
  const std::string loud =
      host.Start("read -r _; yes", "detached: true open_input: true");
  scratch_.Shell("cat /dev/zero > " + disk + "/filler");

  EXPECT_THAT(host.TryStart("touch x", "detached: true"),
              FailsWith("No space"));
  v1::JobRecord large = NumberedRecord(1);
  large.mutable_job()->set_label(std::string(1 << 20, 'x'));
  EXPECT_THAT(OpenSqliteJobStore(disk).value()->Insert(large, 9),
              FailsWith("the disk is full"));
  host.Type(loud, "\n");
  EXPECT_THAT(host.Wait(loud).result().message(), HasSubstr("No space"));
  ASSERT_OK(host->WriteInput(About(quiet, "close: true")));
  EXPECT_EQ(host.Wait(quiet).state(), v1::Job::SUCCEEDED);

  JobHost later(scratch_);
  EXPECT_EQ(later.List().jobs_size(), 2);
  EXPECT_EQ(later.Get(quiet).state(), v1::Job::SUCCEEDED);
  EXPECT_OK(later->RemoveJob(About(loud)));
  EXPECT_FALSE(scratch_.Exists("ws/x"));
  scratch_.Setup("umount -l " + disk);
}

// A host's store, whose inserts can be made to misbehave.
class MoodyStore : public JobStore {
 public:
  absl::StatusOr<v1::JobRecord> Insert(const v1::JobRecord& record,
                                       uint64_t max_live) override {
    if (record.job().label() == "fail") return absl::InternalError("moody");
    if (record.job().label() == "forge") {
      return v1::JobRecord(TextProto("job { id: '../../escape' }"));
    }
    if (record.job().label() == "stall")
      Eventually([&] { return released.load(); });
    return inner_->Insert(record, max_live);
  }
  absl::StatusOr<v1::JobRecord> Get(const std::string& owner,
                                    const std::string& id) override {
    return inner_->Get(owner, id);
  }
  absl::StatusOr<v1::JobRecord> FindRequest(const std::string& owner,
                                            const std::string& id) override {
    return inner_->FindRequest(owner, id);
  }
  absl::Status Update(const v1::JobRecord& record) override {
    return inner_->Update(record);
  }
  absl::Status Remove(const std::string& owner,
                      const std::string& id) override {
    return inner_->Remove(owner, id);
  }
  absl::StatusOr<std::vector<v1::JobRecord>> List(const std::string& owner,
                                                  const Query& query) override {
    return inner_->List(owner, query);
  }
  absl::StatusOr<std::vector<v1::JobTotal>> Totals(
      const std::string& owner) override {
    return inner_->Totals(owner);
  }

  std::atomic<bool> released = false;

 private:
  std::shared_ptr<JobStore> inner_ = NewMemoryJobStore();
};

using HostsStore = EitherKind;
INSTANTIATE_TEST_SUITE_P(Detached, HostsStore, testing::Bool());

TEST_P(HostsStore, TakesEveryRecordAndNothingRunsWithoutOne) {
  const auto store = std::make_shared<MoodyStore>();
  JobHost host(scratch_, kAllowAll,
               {.job_store = store, .callback_timeout = absl::Seconds(1)});
  EXPECT_THAT(host.TryStart("touch x", Kind() + "label: 'fail'"),
              FailsWith("moody"));
  EXPECT_THAT(host.TryStart("touch x", Kind() + "label: 'forge'"),
              FailsWith("not this owner's job"));
  EXPECT_THAT(host.TryStart("touch x", Kind() + "label: 'stall'"),
              FailsWith("did not answer within 1s"));
  store->released = true;

  const std::string id = host.Start("echo up; sleep 99", Kind());
  JobHost other(scratch_, kAllowAll, {.job_store = store});
  EXPECT_TRUE(other.Shows(id, "up"));
  other.Stop(id);
  EXPECT_EQ(store->Get("", id)->job().state(), v1::Job::STOPPED);
  EXPECT_FALSE(scratch_.Exists("ws/x"));
  EXPECT_FALSE(Stat(JobsDirectory() + "/jobs.db").ok());
}

TEST(EventLog, AReaderThatFallsOutOfTheLogIsTold) {
  jobs::EventLog log(/*capacity=*/2);
  for (int i = 0; i < 5; ++i) log.Append({});
  uint64_t after = 2;
  EXPECT_THAT(log.Next(after, "", {}), FailsWith("events behind"));
  EXPECT_THAT(log.StartOf(TextProto("after_sequence: 2")),
              FailsWith("only after 3 to 5"));
  ASSERT_OK_AND_ASSIGN(after, log.StartOf({}));
  EXPECT_EQ(log.Next(after, "", {}).value()->event.sequence(), 4);
}

}  // namespace
}  // namespace bailiff
