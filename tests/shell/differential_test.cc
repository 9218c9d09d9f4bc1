// Runs generated programs with real shells, and compares what they did with
// their plans. BAILIFF_SEEDS=FIRST:COUNT chooses other seeds.

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "bailiff/plan.h"
#include "base/handle.h"
#include "base/path.h"
#include "policy/scope/scope.h"
#include "tests/shell/generator.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

// Programs start in the middle of a chain of folders named "d", too long for
// them to leave.
constexpr int kChainLength = 120;
constexpr int kRecordDescriptor = 8;
constexpr int kPatienceMs = 60'000;

constexpr char kRecorder[] = R"(#!/bin/sh
printf '%s\037' "$NODE_PATH" "${0##*/}" "$@" "END OF RECORD" >&8
[ "${0##*/}" = yes0 ]
)";

constexpr char kRules[] = R"(
  rule { verdict: ALLOW program: ["yes0", "no0", "sh", "bash", "env", "timeout",
         "nice", "xargs", "find", "eval", "trap", "command", "builtin", "exec",
         "declare", "let", "getopts", "alias", "kill"] }
  shell { allow: ["bash", "dash"] }
  default_verdict: ASK
)";

std::vector<char*> Pointers(
    const google::protobuf::RepeatedPtrField<std::string>& strings) {
  std::vector<char*> pointers;
  for (const std::string& each : strings) {
    pointers.push_back(const_cast<char*>(each.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

// Starts it unconfined. Returns the records, once every process has ended.
std::string RunAndRecord(const internal::Launch& launch) {
  Pipe pipe = Pipe::Create().value();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, pipe.write.get(),
                                   kRecordDescriptor);
  for (const int stream : {0, 1, 2}) {
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  posix_spawn_file_actions_addchdir_np(&actions,
                                       launch.working_directory().c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t pid = 0;
  const int error = posix_spawn(&pid, launch.program().c_str(), &actions,
                                &attributes, Pointers(launch.argv()).data(),
                                Pointers(launch.environment()).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  EXPECT_EQ(error, 0);
  if (error != 0) return "";
  pipe.write.Close();
  std::string records;
  char buffer[4096];
  for (pollfd ready{pipe.read.get(), POLLIN, 0};
       poll(&ready, 1, kPatienceMs) > 0;) {
    const size_t size = ReadSome(pipe.read.get(), buffer).value_or(0);
    if (size == 0) break;
    records.append(buffer, size);
  }
  kill(-pid, SIGKILL);
  waitpid(pid, nullptr, 0);
  return records;
}

bool WordsFit(std::span<const v1::Word* const> words,
              std::span<const std::string> argv) {
  if (words.empty()) return argv.empty();
  if (words[0]->dynamic()) {
    return WordsFit(words.subspan(1), argv) ||
           (!argv.empty() && WordsFit(words, argv.subspan(1)));
  }
  return !argv.empty() && words[0]->text() == argv[0] &&
         WordsFit(words.subspan(1), argv.subspan(1));
}

bool PlanShows(const v1::Plan& plan, std::span<const std::string> argv) {
  return std::ranges::any_of(plan.steps(), [&](const v1::Step& step) {
    return step.kind() == v1::Step::PROGRAM &&
           WordsFit(
               {step.words().data(), static_cast<size_t>(step.words_size())},
               argv);
  });
}

bool RefusesFile(const v1::Step& step) {
  return step.kind() == v1::Step::REDIRECTION && step.verdict() != v1::ALLOW;
}

// A name with no rule is not on the PATH either, so it is safe to run.
bool HidesNothing(const v1::Step& step) {
  return step.verdict() == v1::ALLOW || step.reason() == v1::NO_MATCHING_RULE ||
         (RefusesFile(step) && step.verdict() == v1::ASK);
}

class Differential
    : public testing::TestWithParam<std::tuple<std::string, Flavour>> {
 protected:
  void SetUp() override {
    scratch_.Write("out/bin/yes0", kRecorder, 0755);
    scratch_.Write("out/bin/no0", kRecorder, 0755);
    for (std::string path = scratch_ / "ws"; chain_.size() < kChainLength;
         path += "/d") {
      chain_.push_back(path);
      ASSERT_OK(MakePrivateDirectories(path));
      ASSERT_EQ(symlink("d/d", (path + "/link").c_str()), 0);
    }
    // Nothing else is on the PATH.
    scratch_.Setup(
        "for p in sh dash bash env timeout nice xargs find; do "
        "ln -s $(command -v $p) ../out/bin; done");
  }

  // Where writing `protect` is refused, if it is not empty.
  const Scope& ScopeWith(const std::string& protect) {
    std::shared_ptr<const Scope>& scope = scopes_[protect];
    if (scope == nullptr) {
      Host host = scratch_.MakeHost();
      host.environment["PATH"] = scratch_ / "out/bin";
      const std::string policy = absl::StrCat(
          "version: 1", kRules, "files { read: '", scratch_ / "out", "' ",
          protect.empty() ? "" : "protect: '" + protect + "'", " }");
      scope =
          Scope::Create(Policy::Parse(policy).value(), host, chain_[0]).value();
    }
    return *scope;
  }

  // False if the planner says that it cannot read the text.
  bool Compare(const std::string& text) {
    v1::RunRequest request;
    request.set_command(text);
    request.set_shell(std::get<0>(GetParam()));
    request.set_working_directory(chain_[kChainLength / 2]);
    (*request.mutable_set_env())["NODE_PATH"] = "";
    // With no guard to leave anything to, the plan has to be complete.
    const PlannedRun run = PlanRequest(ScopeWith(""), request, {}).value();
    if (!std::ranges::all_of(run.plan.steps(), HidesNothing)) return false;
    if (!run.missing_program.empty()) return true;
    SCOPED_TRACE(text + "\n" + RenderPlan(run.plan));

    const std::string records = RunAndRecord(*run.launch);
    for (const absl::string_view record :
         absl::StrSplit(records, "\037END OF RECORD\037", absl::SkipEmpty())) {
      const std::vector<std::string> fields = absl::StrSplit(record, '\037');
      ++started_;
      EXPECT_EQ(fields[0], "") << "an assignment was missed";
      EXPECT_TRUE(PlanShows(run.plan, std::span(fields).subspan(1)))
          << "missed " << testing::PrintToString(fields);
    }
    for (const std::string& folder : chain_) {
      if (unlink((folder + "/mark").c_str()) != 0) continue;
      ++written_;
      const v1::Plan plan =
          PlanRequest(ScopeWith(folder + "/mark"), request, {})->plan;
      EXPECT_TRUE(std::ranges::any_of(plan.steps(), RefusesFile))
          << "missed a write at depth " << &folder - chain_.data();
    }
    return true;
  }

  const Scratch scratch_;
  std::vector<std::string> chain_;
  std::map<std::string, std::shared_ptr<const Scope>> scopes_;
  int started_ = 0;
  int written_ = 0;
};

TEST_P(Differential, NothingHappensThatThePlanMissed) {
  const auto& [shell, flavour] = GetParam();
  uint32_t first = 0;
  uint32_t count = flavour == Flavour::kDamaged ? 150 : 50;
  if (const char* seeds = std::getenv("BAILIFF_SEEDS")) {
    const std::pair<std::string, std::string> range =
        absl::StrSplit(seeds, ':');
    ASSERT_TRUE(absl::SimpleAtoi(range.first, &first) &&
                absl::SimpleAtoi(range.second, &count));
  }
  uint32_t read = 0;
  for (uint32_t seed = first; seed < first + count; ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    read += Compare(GenerateShell(seed, shell == "bash", flavour));
  }
  std::cout << count << " programs, " << read << " read and run, " << started_
            << " starts, " << written_ << " files written\n";
  // A planner that refused everything would miss nothing.
  const uint32_t percent = flavour == Flavour::kOrdinary  ? 90
                           : flavour == Flavour::kDevious ? 40
                                                          : 20;
  EXPECT_GE(read * 100, count * percent);
  EXPECT_GT(started_, read);
  EXPECT_GT(written_, 0);
}

INSTANTIATE_TEST_SUITE_P(Shells, Differential,
                         testing::Combine(testing::Values("bash", "dash"),
                                          testing::Values(Flavour::kOrdinary,
                                                          Flavour::kDevious,
                                                          Flavour::kDamaged)));

}  // namespace
}  // namespace bailiff
