#include <set>
#include <thread>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "authoring/replay/log_reader.h"
#include "base/file.h"
#include "base/json/print.h"
#include "base/path.h"
#include "runner/audit/audit_log.h"
#include "testing/matchers.h"
#include "tests/harness/runner_test_base.h"

namespace bailiff {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr char kLogged[] = "audit { log: '~/audit/log' } ";

class Auditing : public RunnerTestBase {
 protected:
  // Every line has to be a whole record.
  std::vector<v1::AuditRecord> Records() const {
    std::vector<v1::AuditRecord> records;
    for (const absl::string_view line :
         absl::StrSplit(Log(), '\n', absl::SkipEmpty())) {
      const auto record = audit::ParseRecord(line);
      EXPECT_OK(record) << line;
      records.push_back(record.value_or(v1::AuditRecord()));
    }
    return records;
  }

  // Such as "EXEC ALLOW cat".
  std::vector<std::string> Story() const {
    std::vector<std::string> story;
    for (const v1::AuditRecord& record : Records()) {
      std::string& line =
          story.emplace_back(v1::AuditRecord::Event_Name(record.event()));
      if (record.verdict() != 0)
        line += " " + v1::Verdict_Name(record.verdict());
      if (record.has_attempt()) {
        absl::StrAppend(&line, " ", BaseName(record.attempt().subject()));
      }
      if (record.has_operation()) line += " " + record.operation().method();
      if (record.has_result()) {
        line += " " + v1::RunResult::Outcome_Name(record.result().outcome());
      }
      if (!record.error().empty()) line += " " + record.error();
    }
    return story;
  }

  std::string Log() const { return scratch_.Read("home/audit/log"); }

  absl::Status Opening(const std::string& policy) const {
    return Runner::Create(
               Policy::Parse("version: 1 " + policy).value(),
               {.workspace = scratch_ / "ws", .host = scratch_.MakeHost()})
        .status();
  }

  // With `bailiff` on the PATH, and the policy in ../p.txtpb.
  ShellResult Script(const std::string& policy, const std::string& text) const {
    scratch_.Write("p.txtpb", "version: 1 " + policy);
    return scratch_.Shell("PATH=" + DataPath("cli") + ":$PATH\n" + text);
  }
};

TEST_F(Auditing, TellsARunsWholeStory) {
  const std::string policy =
      absl::StrCat(kLogged, kAllowAll,
                   "rule { verdict: ASK program: ['dash', 'sh', 'cat'] } "
                   "rule { verdict: DENY program: 'rm' }");
  scratch_.Write("ws/s", "/bin/cat s; /bin/rm s; /usr/bin/unshare -U; exit 3");
  const auto runner =
      MakeRunner(policy, {.approve = [](auto&, auto) { return true; }});
  const v1::RunResult result = Finish(*runner, Argv({"dash", "s"}));
  EXPECT_THAT(Story(), ElementsAre("DECISION ASK", "APPROVAL ALLOW",
                                   "EXEC ALLOW dash", "APPROVAL ALLOW cat",
                                   "EXEC ALLOW cat", "EXEC DENY rm",
                                   "EXEC ALLOW unshare", "VIOLATION DENY rm",
                                   "VIOLATION DENY unshare", "OUTCOME EXITED"));
  for (const v1::AuditRecord& record : Records()) {
    EXPECT_EQ(record.id(), result.plan().audit_id());
    EXPECT_EQ(record.policy_digest(),
              PolicyDigest(*Policy::Parse("version: 1 " + policy)));
  }
  EXPECT_TRUE(Records().front().exec_guard());
  EXPECT_EQ(Records().back().result().exit_code(), 3);
  EXPECT_EQ(Stat(scratch_ / "home/audit/log")->permissions, 0600U);
}

TEST_F(Auditing, HasRefusalsAndEveryRepeatedExecButNoCheck) {
  const auto runner =
      MakeRunner(std::string(kLogged) +
                 "rule { verdict: ALLOW program: 'make' may_run: '**' }");
  EXPECT_OK(runner->Check(Shell("make")));
  EXPECT_FALSE(scratch_.Exists("home/audit"));
  Finish(*runner, Shell("rm x"));
  EXPECT_THAT(Story(), ElementsAre("DECISION DENY", "OUTCOME REFUSED"));
  scratch_.Write("ws/Makefile", "a:\n\tuname\n\tuname\n\tuname\n");
  Finish(*runner, Shell("make"));
  EXPECT_EQ(std::ranges::count(Story(), "EXEC ALLOW uname"), 3);
}

TEST_F(Auditing, FollowsADetachedJob) {
  EXPECT_EQ(
      Script(
          std::string(kLogged) + kAllowAll,
          "bailiff job wait $(bailiff job start --policy ../p.txtpb -- uname)")
          .status,
      0);
  EXPECT_THAT(Story(), ElementsAre("DECISION ALLOW", "EXEC ALLOW uname",
                                   "OUTCOME EXITED"));
  EXPECT_TRUE(Records().front().job());
  EXPECT_EQ(Records().front().id(), Records().back().id());
}

TEST_F(Auditing, HasOperationsOnFiles) {
  const auto runner =
      MakeRunner(std::string(kLogged) + "file_change_verdict: ASK",
                 {.approve = [](auto&, auto) { return true; }});
  EXPECT_OK(runner->files().WriteFile(TextProto("path: 'f' text: 'canary'")));
  EXPECT_FALSE(runner->files().ReadFile(TextProto("path: 'missing'")).ok());
  EXPECT_FALSE(runner->files().WriteFile(TextProto("path: '.env'")).ok());
  EXPECT_THAT(Story(),
              ElementsAre("DECISION ASK WriteFile", "APPROVAL ALLOW", "OUTCOME",
                          "DECISION ALLOW ReadFile", "OUTCOME NOT_FOUND",
                          "DECISION DENY WriteFile"));
  EXPECT_THAT(Log(), testing::AllOf(HasSubstr(scratch_ / "ws/f"),
                                    Not(HasSubstr("canary"))));
  scratch_.Setup("ln ~/audit/log ../out/twin");
  EXPECT_THAT(runner->files().WriteFile(TextProto("path: 'g'")),
              FailsWith("audit log"));
  EXPECT_FALSE(scratch_.Exists("ws/g"));
}

TEST_F(Auditing, MasksSecrets) {
  Host host = scratch_.MakeHost();
  host.environment["NPM_TOKEN"] = "canary-passed";
  host.environment["OTHER_TOKEN"] = "canary-of-the-host";
  const auto runner =
      MakeRunner(absl::StrCat(kLogged, kAllowAll, "env { pass: 'NPM_TOKEN' } ",
                              "rule { verdict: DENY program: 'rm' }"),
                 {.host = host});
  v1::RunRequest request = Shell(
      "A_SECRET=canary-inline; export A_SECRET; /bin/echo $NPM_TOKEN $A_SECRET "
      "$MY_KEY "
      "canary-of-the-host --password canary-flag kept ghp_canary" +
      std::string(30, 'x'));
  (*request.mutable_set_env())["MY_KEY"] = "canary-set";
  request.set_stdin_bytes("canary-input");
  EXPECT_THAT(Finish(*runner, request), Printed(HasSubstr("canary-passed")));
  request.set_command("rm canary-set");
  Finish(*runner, request);
  EXPECT_THAT(Log(),
              testing::AllOf(Not(HasSubstr("canary")), HasSubstr("kept")));
  EXPECT_TRUE(Records().front().altered());
  EXPECT_THAT(Records()[1].attempt().argv(),
              testing::Contains(HasSubstr("kept")));
}

TEST_F(Auditing, ACommandCannotMaskWhatItStarts) {
  RunText("A_TOKEN=$(type -P uname) B_TOKEN=--kernel-name uname --kernel-name",
          kLogged);
  ASSERT_THAT(Story(), testing::Contains("EXEC ALLOW uname"));
  EXPECT_TRUE(Records().rbegin()[1].altered());
}

TEST_F(Auditing, KeepsLinesWholeAndBoundedUnderConcurrentWriters) {
  const std::string long_word(20'000, 'x');
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      const auto runner = MakeRunner(std::string(kLogged) + kAllowAll);
      for (int j = 0; j < 5; ++j)
        Finish(*runner, Argv({"/bin/true", "\n{", long_word}));
    });
  }
  threads.clear();
  std::set<std::string> ids;
  for (const v1::AuditRecord& record : Records()) {
    ids.insert(record.id());
    EXPECT_LT(record.attempt().ByteSizeLong(), 5000U);
  }
  EXPECT_EQ(Records().size(), 60U);
  EXPECT_EQ(ids.size(), 20U);
}

TEST_F(Auditing, MustLieOutOfEveryCommandsReach) {
  scratch_.Setup("ln -s ../out link; ln -s ../ws ../out/back");
  const auto at = [&](const char* name) {
    return "audit { log: '" + scratch_ / name + "' } ";
  };
  const std::string out = "'" + scratch_ / "out" + "'";
  EXPECT_OK(Opening(at("out/log")));
  EXPECT_THAT(Opening("audit { log: 'log' }"), FailsWith("absolute"));
  EXPECT_THAT(Opening(at("out")), FailsWith("no regular file"));
  EXPECT_THAT(Opening(at("ws/link/log")), FailsWith("symlink"));
  for (const std::string& policy :
       {at("ws/log"), at("out/back/log"),
        at("home/later/log") + "files { write: '~/later' }",
        at("home/log") +
            "rule { verdict: ALLOW program: 'x' files { read: '~/l*' } }",
        at("out/log") + "files { read: " + out + " }",
        at("out/log") + "rule { verdict: ALLOW program: 'x' files { write: " +
            out + " } }"}) {
    EXPECT_THAT(Opening(policy), FailsWith("could reach")) << policy;
  }
  const std::string in_state =
      "audit { log: '~/.local/state/bailiff/log' } files { write: '~' } ";
  EXPECT_THAT(Opening(in_state + "sandbox { minimum: REDUCED }"),
              FailsWith("could reach"));
  scratch_.Write("ws/s", "cat ~/.local/state/bailiff/log || echo held");
  EXPECT_THAT(RunText("bash s", in_state), Printed("held\n"));
}

TEST_F(Auditing, StartsNothingThatItCannotRecord) {
  const auto runner = MakeRunner(std::string(kLogged) + kAllowAll);
  // A second name makes the log unfit, for root too.
  const auto spoil = [&] { scratch_.Setup("ln -f ~/audit/log ../out/twin"); };
  const v1::RunResult result =
      Finish(*runner, Shell("echo; until test -e go; do :; done; touch canary"),
             {.listener = [&](const v1::OutputChunk&) {
               spoil();
               scratch_.Write("ws/go", "");
               return absl::OkStatus();
             }});
  EXPECT_THAT(result, EndedAs(v1::RunResult::ABORTED, v1::AUDIT_LOG_FAILED));
  EXPECT_THAT(runner->Run(Shell("> canary")), FailsWith("audit log"));
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
  // Rotation mends it.
  scratch_.Setup("mv ~/audit/log ~/audit/old");
  EXPECT_THAT(runner->Run(Shell("true")), Printed(""));
  EXPECT_EQ(Story().back(), "OUTCOME EXITED");
}

// The disk takes the plan's record, and not the one of the first program.
TEST_F(Auditing, WhatIsReportedAsBlockedNeverRan) {
  const std::string run = "bailiff run --policy ../p.txtpb -- touch ran";
  const std::string policy = std::string(kLogged) + kAllowAll;
  ASSERT_EQ(Script(policy, run + "; rm ran").status, 0);
  const size_t room = Log().find('\n') + 40;
  scratch_.Write("full.sh",
                 absl::StrCat(R"(
      mount -t tmpfs -o size=4k log ~/audit || exit
      for round in $(seq 150); do
        yes '' | head -c $((4096 - )",
                              room, R"()) > ~/audit/log
        )",
                              run, R"( 2> ../out/said; test $? = 125 || exit 1
        test ! -e ran && grep -q blocked ../out/said || exit 2
      done)"));
  if (scratch_.Shell("unshare -Urm true").status != 0) {
    GTEST_SKIP() << "a small disk needs user namespaces";
  }
  EXPECT_EQ(Script(policy, "unshare -Urm bash ../full.sh").status, 0)
      << scratch_.Read("out/said");
}

TEST_F(Auditing, SpellsOutWhatWouldMisleadAReader) {
  const std::string misleading = "a\u202Eb\u2066c\u009Bd";  // NOLINT
  Finish(*MakeRunner(std::string(kLogged) + kAllowAll),
         Argv({"true", misleading}));
  EXPECT_THAT(Log(), HasSubstr(R"(a\u202eb\u2066c\u009bd)"));
  EXPECT_THAT(Log(), Not(HasSubstr("\xE2\x80")));
  EXPECT_EQ(Records().at(1).attempt().argv(1), misleading);
}

TEST_F(Auditing, ReadsVersionOneAndPassesOverLaterAdditions) {
  const std::string fixture =
      *ReadFile(DataPath("testdata/audit/v1.jsonl"), 1 << 20);
  scratch_.Write("home/audit/log", fixture);
  std::string printed;
  std::set<int> events;
  for (const v1::AuditRecord& record : Records()) {
    printed += json::Print(record) + "\n";
    events.insert(record.event());
  }
  EXPECT_EQ(printed, fixture);
  EXPECT_EQ(events.size(), 5U);
  EXPECT_OK(audit::ParseRecord(
      R"({"version":1,"event":"NEW","new":[],"request":{"new":1},"reason":"NEW"})"));
  EXPECT_THAT(audit::ParseRecord(R"({"version":2,"event":"EXEC"})"),
              FailsWith("version 2"));
}

TEST_F(Auditing, ReplayShowsWhatANewPolicyWouldJudgeDifferently) {
  const std::string old =
      std::string(kLogged) + "rule { verdict: ALLOW program: 'uname' }";
  Script(old,
         "for c in uname uname 'id -u' true; do bailiff run --policy "
         "../p.txtpb -c \"$c\"; done");
  const std::string before = Log();
  const std::string replay = "bailiff policy replay --policy ../p.txtpb ";
  const ShellResult same = Script(old, replay + "~/audit/log");
  EXPECT_EQ(same.out, "4 replayed, 0 judged differently\n");
  EXPECT_EQ(same.status, 0);

  // With a byte order mark, CRLF and a torn line.
  const ShellResult other = Script(
      std::string(kLogged) + "rule { verdict: ASK program: 'id' }",
      R"({ printf '\xef\xbb\xbf'; sed 's/$/\r/' ~/audit/log; echo '{"ver'; } | )" +
          replay + "-");
  EXPECT_THAT(
      other.out,
      testing::AllOf(HasSubstr("ALLOW -> DENY   uname\n  line 1 and 1 more: "),
                     HasSubstr("DENY  -> ASK    id -u\n"),
                     testing::EndsWith("4 replayed, 3 judged differently, "
                                       "1 could not be judged\n")));
  EXPECT_EQ(other.status, 1);
  EXPECT_EQ(Log(), before);
  EXPECT_EQ(Script(old, replay + "../p.txtpb").status, 125);
  EXPECT_THAT(Script(old, replay + "--workspace . " +
                              DataPath("testdata/audit/v1.jsonl"))
                  .out,
              testing::EndsWith(" judged differently\n"));
}

}  // namespace
}  // namespace bailiff
