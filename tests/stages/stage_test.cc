#include <sys/resource.h>

#include <csignal>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/file.h"
#include "policy/files/file_access.h"
#include "tests/harness/runner_test_base.h"

namespace bailiff {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;
using testing::StartsWith;

// Names, types, modes, links and content.
constexpr char kDescribeTree[] = R"(
  find . -mindepth 1 -printf '%p %y %m %l\n' | sort
  find . -type f -exec cksum {} + | sort)";

class StageTest : public RunnerTestBase {
 protected:
  void SetUp() override {
    SKIP_UNLESS_MACHINE(Allows(v1::FULL));
    SKIP_UNLESS_MACHINE(overlays);
  }

  Runner& runner() {
    if (runner_ == nullptr) Reopen();
    return *runner_;
  }
  void Reopen(const std::string& policy = "", RunnerOptions options = {}) {
    runner_ = MakeRunner(kAllowAll + policy, std::move(options));
  }

  static v1::RunRequest Staged(const std::string& text) {
    v1::RunRequest request = Shell("set -e; " + text);
    request.set_staged(true);
    return request;
  }
  v1::Stage Stage(const std::string& text, RunOptions options = {}) {
    const v1::RunResult result =
        Finish(runner(), Staged(text), std::move(options));
    EXPECT_EQ(result.exit_code(), 0) << result.standard_error().text();
    EXPECT_EQ(result.message(), "");
    return result.stage();
  }
  // The host acts once `text` has run, while the run lasts.
  v1::Stage StageWhile(const std::string& text, const std::string& host) {
    Pipe pipe = Pipe::Create().value();
    return Stage(text + "; echo; read", {.listener =
                                             [&](const v1::OutputChunk&) {
                                               scratch_.Setup(host);
                                               return WriteAll(pipe.write.get(),
                                                               "\n");
                                             },
                                         .input = pipe.read.get()});
  }

  absl::StatusOr<v1::Stage> Get(const std::string& id,
                                const std::string& more = "") {
    return runner().stages().Get(
        TextProto(absl::StrCat("stage_id: '", id, "' ", more)));
  }
  absl::StatusOr<v1::ApplyStageResponse> Apply(const v1::Stage& stage,
                                               const std::string& more = "",
                                               std::stop_token stop = {}) {
    return runner().stages().Apply(
        TextProto(absl::StrCat("stage_id: '", stage.id(), "' ", more)), stop);
  }
  void ExpectApplied(const v1::Stage& stage, const std::string& more = "") {
    ASSERT_OK_AND_ASSIGN(const auto response, Apply(stage, more));
    EXPECT_TRUE(response.applied()) << response.DebugString();
    for (const v1::StagedChange& change : response.refused()) {
      EXPECT_THAT(change.refusal(), Not(HasSubstr("it is now at")))
          << change.path() << " reached the workspace";
    }
  }

  // Such as "A new", with "!" if it is refused and "?" if it conflicts.
  static std::vector<std::string> Listed(const v1::Stage& stage) {
    std::vector<std::string> lines;
    for (const v1::StagedChange& change : stage.changes()) {
      lines.push_back(
          absl::StrCat(v1::StagedChange::Kind_Name(change.kind()).substr(0, 1),
                       " ", change.path(), change.refusal().empty() ? "" : "!",
                       change.conflict().empty() ? "" : "?"));
    }
    return lines;
  }

  // The place that a refusal or a conflict names.
  static std::string KeptAt(const std::string& remark) {
    EXPECT_THAT(remark, HasSubstr(" is kept at /"));
    return remark.substr(remark.rfind(" /") + 1);
  }

  std::string StagesOnDisk() const {
    return scratch_
        .Shell(absl::StrCat("ls -d ",
                            RecordsFolder(scratch_.MakeHost(), scratch_ / "ws"),
                            "/stages/*/*"))
        .out;
  }

  std::unique_ptr<Runner> runner_;
};

TEST_F(StageTest, ListsChangesAndKeepsThemFromTheWorkspace) {
  scratch_.Setup(
      "mkdir -p gone/in again; echo 1 | tee f same mode gone/in/x again/{a,b}");
  const std::string before = scratch_.Setup(kDescribeTree);
  const v1::Stage stage = Stage(R"(
    echo 2 > f; touch same; chmod +x mode; rm -r gone again; ln -s f link
    mkdir again; echo 1 > again/a; echo > again/c; touch brief; rm brief
    grep -q 2 link)");
  EXPECT_THAT(Listed(stage),
              ElementsAre("D again/b", "A again/c", "C f", "D gone",
                          "D gone/in", "D gone/in/x", "A link", "C mode"));
  EXPECT_EQ(scratch_.Setup(kDescribeTree), before);
  // Later runs are on the workspace itself again.
  EXPECT_THAT(Finish(runner(), Shell("cat f; touch real")), Printed("1\n"));
  EXPECT_TRUE(scratch_.Exists("ws/real"));

  ASSERT_OK_AND_ASSIGN(const v1::Stage page,
                       Get(stage.id(), "offset: 2 page_size: 1 diff: true"));
  ASSERT_THAT(Listed(page), ElementsAre("C f"));
  EXPECT_EQ(page.changes(0).diff(), "@@ -1,1 +1,1 @@\n-1\n+2\n");
  EXPECT_OK(
      runner().stages().Discard(TextProto("stage_id: '" + stage.id() + "'")));
  EXPECT_THAT(Get(stage.id()), FailsWith("has no stage"));
  EXPECT_THAT(Get(".."), FailsWith("has no stage"));
  EXPECT_THAT(StagesOnDisk(), IsEmpty());
}

TEST_F(StageTest, ApplyingGivesWhatAnOrdinaryRunWouldHave) {
  const std::vector<std::string> steps = {"rm -rf X; mkdir X",
                                          "tee X <<< $LINENO >&2",
                                          "tee -a X <<< more >&2",
                                          "rm -rf X",
                                          "mv -T X Y",
                                          "chmod 750 X",
                                          "ln -sfT Y X",
                                          "mkdir -p X",
                                          "rm -rf X; touch X",
                                          "cp -aT X Y"};
  const std::vector<std::string> names = {"a",   "b",   "c",    "a/a",
                                          "a/b", "b/a", "a/a/a"};
  std::mt19937 random(7);
  const auto pick = [&](const auto& from) {
    return from[random() % from.size()];
  };
  for (int round = 0; round < 10; ++round) {
    std::string text = "set +e; exec 2>/dev/null\n";
    for (int i = 0; i < 12; ++i) {
      text += absl::StrReplaceAll(pick(steps),
                                  {{"X", pick(names)}, {"Y", pick(names)}});
      text += "\n";
    }
    scratch_.Setup("rm -rf ../copy; cp -a . ../copy");
    const std::string expected =
        scratch_.Shell(absl::StrCat("cd ../copy; ", text, kDescribeTree)).out;
    ExpectApplied(Stage(text + "true"));
    ASSERT_EQ(scratch_.Setup(kDescribeTree), expected) << text;
  }
  EXPECT_THAT(StagesOnDisk(), IsEmpty());
}

TEST_F(StageTest, CopesWithLockedOddAndDeepFiles) {
  scratch_.Setup("mkdir ro; touch ro/old; chmod 555 ro; echo 1 > h; ln h h2");
  const v1::Stage stage = Stage(R"(
    chmod u+w ro; mv ro/old ro/new; chmod u-w ro; rm h h2; mkfifo pipe
    echo 1 > shut; ln shut shut2; chmod 0 shut
    echo > $'odd\n\xff'; truncate -s 20M sparse; mkdir box; : > box/f; chmod 0 box
    long=$(printf 'd%.0s' {1..200}); mkdir deep; cd deep
    for i in {1..30}; do mkdir $long; cd $long; done)");
  EXPECT_THAT(Listed(stage), IsSupersetOf({"A pipe!", "A box/f"}));
  ExpectApplied(stage);
  EXPECT_EQ(scratch_.Setup("stat -c '%n %a' ro ro/* shut* box; "
                           "stat -c %b sparse; cat odd*; ls h* pipe || true"),
            "ro 555\nro/new 644\nshut 0\nshut2 0\nbox 500\n0\n\n");
  EXPECT_THAT(StagesOnDisk(), IsEmpty());
}

TEST_F(StageTest, MasksHoldOnTheOverlay) {
  scratch_.Setup("git init -q; echo CANARY > .env");
  const v1::Stage stage = Stage(
      "if grep CANARY .env || rm .env || truncate -s 0 .git/config || touch "
      ".git/hooks/x || "
      "mv .git moved; then exit 1; fi; rm -rf moved");
  EXPECT_THAT(Listed(stage), IsEmpty());
}

TEST_F(StageTest, RefusesWhatMasksOrTheQuarantineWouldStop) {
  scratch_.Setup(R"(
    git init -q; git config core.hooksPath tools/hooks
    git config include.path ../linked/extra
    mkdir bait; printf '[core]\nfsmonitor = canary\n' > bait/config)");
  Reopen("files { protect: 'deploy' hide: '**/*.pem' }");
  const v1::Stage stage = Stage(R"(
    mkdir -p .VSCode sub tools/hooks deploy bait/{objects,refs} pointer
    touch .VSCode/tasks.json sub/.envrc sub/.env key.pem tools/hooks/pre-commit
    ln -s sub linked; echo 'ref: refs/heads/x' > bait/HEAD
    echo 'gitdir: ../bait' > pointer/.git
    git init -q good; git init -q --bare bad; git -C bad config core.pager canary
    touch good/.git/hooks/pre-commit .git/commondir
    mkdir .git/rebase-merge; echo 'exec canary' > .git/rebase-merge/git-rebase-todo
    mkdir -p node_modules/x/.idea; echo fine > plain)");
  EXPECT_THAT(Listed(stage),
              IsSupersetOf(
                  {"A .VSCode!", "A .VSCode/tasks.json!", "A sub/.envrc!",
                   "A sub/.env!", "A key.pem!", "A deploy!", "A tools/hooks!",
                   "A linked!", "A bait/HEAD!", "A pointer/.git!",
                   "A bad/config!", "A good/.git/hooks/pre-commit!",
                   "A .git/commondir!", "A .git/rebase-merge/git-rebase-todo!",
                   "A good/.git/config", "A node_modules/x/.idea", "A plain"}));
  ExpectApplied(stage);
  for (const v1::StagedChange& change : stage.changes()) {
    EXPECT_EQ(scratch_.Exists("ws/" + change.path()), change.refusal().empty())
        << change.path();
  }
  scratch_.Setup("git -C good status");
}

// Only the index changes, and that makes git enter a planted repository.
TEST_F(StageTest, TheQuarantineHasTheLastWord) {
  scratch_.Setup(R"(git init -q; git init -q node_modules/x
    touch node_modules/x/.git/hooks/post-checkout)");
  const v1::Stage stage =
      Stage(absl::StrCat("git update-index --add --cacheinfo 160000,",
                         std::string(40, '1'), ",node_modules/x"));
  ASSERT_OK_AND_ASSIGN(const auto response, Apply(stage));
  EXPECT_THAT(response.DebugString(), HasSubstr("post-checkout"));
  EXPECT_FALSE(scratch_.Exists("ws/node_modules/x/.git/hooks/post-checkout"));
}

TEST_F(StageTest, TheApplyingRunnersPolicyGuardAndOwnerHold) {
  const v1::Stage stage = Stage("touch a b");
  Reopen("", {.owner_key = "another"});
  EXPECT_THAT(Apply(stage), FailsWith("has no stage"));
  Reopen("files { read_only_workspace: true }");
  EXPECT_THAT(Apply(stage), FailsWith("does not make writable"));
  Reopen("", {.guard = [](const v1::Operation& operation, std::stop_token) {
           return absl::AbortedError(absl::StrJoin(operation.paths(), " "));
         }});
  EXPECT_THAT(Apply(stage), FailsWith(scratch_ / "ws/b"));
  Reopen("files { protect: 'b' }");
  ExpectApplied(stage);
  EXPECT_EQ(scratch_.Setup("ls -A"), "a\n");
}

TEST_F(StageTest, ADiffNeverShowsAFileThatHasSinceBeenHidden) {
  scratch_.Setup("echo 1 > f; echo CANARY > .env");
  const v1::Stage stage = Stage("echo 2 > f");
  scratch_.Setup("ln -f .env f");
  ASSERT_OK_AND_ASSIGN(const v1::Stage page, Get(stage.id(), "diff: true"));
  EXPECT_THAT(page.DebugString(), Not(HasSubstr("CANARY")));
}

TEST_F(StageTest, ADiffBeginsWithHowMuchOfTheNewTextIsMasked) {
  scratch_.Setup(R"(echo true > b.sh
    printf -- '-----BEGIN PRIVATE KEY-----\nold\n' > c)");
  Reopen("redact { known_shapes: true }");
  const v1::Stage stage = Stage(R"(
    printf '# %s\ntouch CANARY\n# %s\n' '-----'{BEGIN,END}' PRIVATE KEY-----' >> b.sh
    echo '[redacted]' | tee -a b.sh c d)");
  ASSERT_OK_AND_ASSIGN(const v1::Stage page, Get(stage.id(), "diff: true"));
  ASSERT_THAT(Listed(page), ElementsAre("C b.sh", "C c", "A d"));
  EXPECT_THAT(page.changes(0).diff(),
              StartsWith("masked and not shown: 16 bytes in 3 lines of the new "
                         "text\n@@"));
  EXPECT_THAT(page.changes(1).diff(),
              StartsWith("masked and not shown: 16 bytes in 3 lines"));
  EXPECT_EQ(page.changes(2).diff(), "@@ -0,0 +1,1 @@\n+[redacted]\n");
}

TEST_F(StageTest, ARenameToARefusedNameLosesNothing) {
  scratch_.Setup("mkdir src; echo only > src/f");
  ASSERT_OK_AND_ASSIGN(const auto response,
                       Apply(Stage("mv src .vscode; touch applied")));
  EXPECT_EQ(scratch_.Setup("ls -A"), "applied\n");
  EXPECT_THAT(StagesOnDisk(), IsEmpty());
  ASSERT_EQ(response.refused_size(), 2);
  EXPECT_EQ(scratch_.Setup(absl::StrCat(
                "cat ", KeptAt(response.refused(1).refusal()), "; ls -A ",
                KeptAt(response.refused(0).refusal()), "/..")),
            "only\n.vscode\n");
}

TEST_F(StageTest, ARenameToASkippedConflictLosesNothing) {
  scratch_.Setup("echo only > a");
  const v1::Stage stage = Stage("mv a b");
  scratch_.Setup("echo host > b");
  EXPECT_THAT(Apply(stage)->DebugString(), Not(HasSubstr("kept at")));
  ASSERT_OK_AND_ASSIGN(const auto response,
                       Apply(stage, "skip_conflicts: true"));
  ASSERT_EQ(response.conflicts_size(), 1);
  EXPECT_EQ(scratch_.Setup("cat * " + KeptAt(response.conflicts(0).conflict())),
            "host\nonly\n");
}

TEST_F(StageTest, FindsWhatTheHostChangedDuringTheRunAndAfter) {
  scratch_.Setup(
      "mkdir d e other; echo 1 | tee edited removed later other/f e/f d/x "
      "calm");
  const v1::Stage stage = StageWhile(
      "echo 2 | tee edited removed later both agreed e/f calm >/dev/null; rm "
      "-r d",
      "cp -p edited ../t; echo 3 > edited; touch -r ../t edited; rm removed; "
      "echo 3 > both; echo 2 > agreed; mv e ../e; mv other e");
  scratch_.Setup("echo 3 > later; touch d/new");
  EXPECT_THAT(Listed(Get(stage.id()).value()),
              ElementsAre("C both?", "C calm", "D d?", "D d/x", "C e/f?",
                          "C edited?", "C later?", "A removed?"));
  const std::string before = scratch_.Setup(kDescribeTree);
  ASSERT_OK_AND_ASSIGN(const auto response, Apply(stage));
  EXPECT_FALSE(response.applied());
  EXPECT_EQ(response.conflict_count(), 6);
  EXPECT_EQ(scratch_.Setup(kDescribeTree), before);
  ExpectApplied(stage, "skip_conflicts: true");
  EXPECT_EQ(scratch_.Setup("cat calm both edited later; ls d"),
            "2\n3\n3\n3\nnew\n");
}

TEST_F(StageTest, LeavesAloneWhatTheHostMakesMeanwhile) {
  StageWhile("true", "mkdir .vscode");
  Reopen();
  Finish(runner(), Shell("true"));
  EXPECT_TRUE(scratch_.Exists("ws/.vscode"));
}

TEST_F(StageTest, EndsWhenTheHostMakesAFileThatMustBeHidden) {
  const auto make = [&](const v1::OutputChunk&) {
    scratch_.Write("ws/.env", "CANARY");
    return absl::OkStatus();
  };
  const v1::RunResult result = Finish(
      runner(), Staged("test ! -e .env; echo; sleep 20"), {.listener = make});
  EXPECT_EQ(result.reason(), v1::MASK_LOST);
  EXPECT_THAT(result.message(), HasSubstr(".env"));
}

TEST_F(StageTest, NeverWritesThroughASymlink) {
  scratch_.Setup("mkdir d; echo 1 | tee d/{f,g} ../out/{f,g}; ln -s ../out l");
  const v1::Stage stage =
      Stage("echo 2 | tee d/{f,new}; rm d/g l; mkdir l; echo 2 | tee l/f");
  scratch_.Setup("mv d ../d; ln -s ../out d");
  ExpectApplied(stage, "skip_conflicts: true");
  EXPECT_EQ(scratch_.Setup("cat l/f; cd ../out; grep -r . | sort"),
            "2\nf:1\ng:1\n");
}

TEST_F(StageTest, AWriteThatFailsChangesNothingAndCanBeRepeated) {
  scratch_.Setup("echo 1 | tee a z");
  const v1::Stage stage = Stage("echo 2 > a; seq 100000 > m; rm z");
  const std::string before = scratch_.Setup(kDescribeTree);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{4096, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const auto failed = Apply(stage);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(failed, FailsWith("applying it again"));
  EXPECT_EQ(scratch_.Setup(kDescribeTree), before);
  ExpectApplied(stage);
  EXPECT_EQ(scratch_.Setup("ls -A; cat a"), "a\nm\n2\n");
}

TEST_F(StageTest, OtherWritableFoldersAreStagedToo) {
  scratch_.Setup(R"(
    git init -q ../main; git -C ../main commit -q --allow-empty -m first
    git -C ../main worktree add -q ../ws; echo 1 > ../out/one; mkdir ../out/cache)");
  Reopen(
      "files { persistent_home: true write: ['../out/one', '../out/cache'] }");
  const v1::Stage stage = Stage(R"(
    touch f ~/kept ../out/cache/c; git add f; git commit -qm second
    if echo 2 > ../out/one; then exit 1; fi)");
  const auto look = [&] {
    return Finish(runner(), Shell("git log -1 --format=%s; ls ~ ../out/cache"));
  };
  EXPECT_THAT(Listed(stage), Contains("A " + scratch_ / "out/cache/c"));
  EXPECT_THAT(look(), Printed(testing::AllOf(HasSubstr("first"),
                                             Not(HasSubstr("kept")))));
  ExpectApplied(stage);
  EXPECT_THAT(look(),
              Printed(testing::AllOf(HasSubstr("second"), HasSubstr("kept"),
                                     HasSubstr("\nc\n"))));
}

TEST_F(StageTest, WorksWhereTheStagesLieInsideTheWorkspace) {
  Reopen("", {.workspace = scratch_ / "home"});
  const v1::Stage stage =
      Stage("touch f; if ls .local/state/bailiff; then exit 1; fi");
  EXPECT_THAT(Listed(stage), ElementsAre("A f"));
  ExpectApplied(stage);
  EXPECT_TRUE(scratch_.Exists("home/f"));
}

TEST_F(StageTest, SweepsAbandonedAndExpiredStagesOnly) {
  std::vector<std::string> ids;
  for (int i = 0; i < 4; ++i) ids.push_back(Stage("touch f").id());
  scratch_.Setup(absl::StrCat(
      "cd $(dirname ",
      absl::StripAsciiWhitespace(StagesOnDisk())
          .substr(0, StagesOnDisk().find('\n')),
      "); rm ", ids[0], "/manifest; touch -d '8 days ago' {", ids[1], ",",
      ids[2], "}/manifest; touch ", ids[2], "/applying"));
  Pipe pipe = Pipe::Create().value();
  v1::ListStagesResponse listed;
  // A stage whose run is under way has no manifest either.
  const v1::Stage live = Stage("touch f; echo; read",
                               {.listener =
                                    [&](const v1::OutputChunk&) {
                                      listed = *runner().stages().List({});
                                      return WriteAll(pipe.write.get(), "\n");
                                    },
                                .input = pipe.read.get()});
  EXPECT_THAT(Listed(live), ElementsAre("A f"));
  ASSERT_EQ(listed.stages_size(), 2);
  EXPECT_TRUE(listed.stages(0).partly_applied());
  EXPECT_EQ(listed.stages(1).id(), ids[3]);
  EXPECT_THAT(StagesOnDisk(),
              Not(testing::AnyOf(HasSubstr(ids[0]), HasSubstr(ids[1]))));
}

TEST_F(StageTest, NothingRunsWhereItCannotBeStaged) {
  v1::StartJobRequest job;
  *job.mutable_run() = Staged("touch canary");
  EXPECT_THAT(runner().jobs().StartJob(job), FailsWith("not for jobs"));
  Reopen(AtLevel(v1::NONE));
  EXPECT_THAT(runner().Run(job.run()), FailsWith("needs the FULL level"));
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
}

}  // namespace
}  // namespace bailiff
