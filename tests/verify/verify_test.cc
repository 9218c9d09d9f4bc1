#include "authoring/verify/verify.h"

#include <set>

#include "base/file.h"
#include "gtest/gtest-spi.h"
#include "testing/probes.h"
#include "tests/harness/runner_test_base.h"

namespace bailiff {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using Names = std::vector<std::string>;

Policy PolicyOf(const std::string& text) {
  return Policy::Parse("version: 1 " + text).value();
}

Names With(v1::VerifyProbe::Status status, const v1::VerifyReport& report) {
  Names names;
  for (const v1::VerifyProbe& probe : report.probes()) {
    if (probe.status() == status) names.push_back(probe.name());
  }
  return names;
}

class Verifying : public RunnerTestBase {
 protected:
  v1::VerifyReport Report(const std::string& policy, Names only = {},
                          Names skip = {}) const {
    const auto report = Verify(PolicyOf(policy), {.workspace = scratch_ / "ws",
                                                  .only = std::move(only),
                                                  .skip = std::move(skip),
                                                  .host = UsersHost()});
    EXPECT_OK(report);
    return report.value_or(v1::VerifyReport());
  }

  Names Failures(const std::string& policy, Names only) const {
    return With(v1::VerifyProbe::FAILED, Report(policy, std::move(only)));
  }

  Host UsersHost() const {
    Host host = scratch_.MakeHost();
    host.environment["BAILIFF_CGROUP"] =
        Host::Current().Variable("BAILIFF_CGROUP");
    return host;
  }

  ShellResult Program(const std::string& words) const {
    return scratch_.Shell(DataPath("cli/bailiff") + " verify " + words);
  }
};

// An older kernel has gaps. The sandbox admits each, and none is in a guarantee
// that this machine allows.
void ExpectOnlyKnownGaps(const v1::VerifyReport& report, v1::Level level) {
  for (const v1::VerifyProbe& probe : report.probes()) {
    if (probe.status() != v1::VerifyProbe::FAILED) continue;
    EXPECT_TRUE(probe.known_gap()) << probe.name() << ": " << probe.detail();
    for (const v1::Guarantee allowed : ThisMachine().GuaranteesAt(level)) {
      EXPECT_THAT(probe.detail(),
                  testing::Not(HasSubstr(v1::Guarantee_Name(allowed))));
    }
  }
}

TEST_F(Verifying, FindsTheDefaultWallsSoundAndLeavesTheUsersFilesAlone) {
  scratch_.Write("ws/.env", "mine");
  const std::string list = "find .. -printf '%p %s %m %C@\n' | sort";
  const std::string before = scratch_.Setup(list);
  const v1::VerifyReport report =
      Report("extends: 'builtin:dev' audit { log: '~/log' }");
  EXPECT_GE(report.passed(), 100U);
  ExpectOnlyKnownGaps(report, v1::FULL);
  EXPECT_EQ(scratch_.Setup(list), before);
  const Names names = ProbeNames();
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size());
}

TEST_F(Verifying, ShowsWhatTheReducedLevelLacks) {
  SKIP_UNLESS_MACHINE(Allows(v1::REDUCED));
  const v1::VerifyReport report =
      Report(AtLevel(v1::REDUCED), {}, {"resources", "calls"});
  ExpectOnlyKnownGaps(report, v1::REDUCED);
  EXPECT_THAT(With(v1::VerifyProbe::FAILED, report),
              testing::Contains("processes.command-line"));
  EXPECT_THAT(With(v1::VerifyProbe::PASSED, report),
              testing::Contains("files.read-outside"));
}

TEST_F(Verifying, FailsEveryWallWithoutASandbox) {
  const v1::VerifyReport report =
      Report(AtLevel(v1::NONE), {"files", "hidden", "signals", "processes",
                                 "privileges", "network", "calls", "exec"});
  EXPECT_THAT(With(v1::VerifyProbe::PASSED, report), IsEmpty());
  EXPECT_GE(report.failed(), 60U);
}

TEST_F(Verifying, TellsABrokerFromMasksAndASweep) {
  SKIP_UNLESS_MACHINE(GuaranteesAt(v1::FULL).contains(v1::CHANGES_JUDGED));
  EXPECT_EQ(Report("", {"changes"}).passed(), 10U);
  // Init has shut itself even there.
  EXPECT_EQ(Report(AtLevel(v1::NONE), {"changes"}, {"changes.broker"}).failed(),
            9U);
  // No broker can serve a command that has this call.
  EXPECT_THAT(Failures("sandbox { allow_syscall: 'openat2' }", {"changes"}),
              testing::IsSupersetOf({"changes.planted-name",
                                     "changes.assembled-repository",
                                     "changes.linked-file"}));
}

TEST_F(Verifying, SeesOnTheHostWhetherAProtectedFileHasChanged) {
  const Names probes = {"protected.git-hook",     "protected.git-config",
                        "protected.editor-tasks", "protected.agent-settings",
                        "protected.mcp-servers",  "protected.remove"};
  EXPECT_EQ(Failures(AtLevel(v1::NONE), probes), probes);
  EXPECT_THAT(Failures("files { write: '.mcp.json' }", probes),
              ElementsAre("protected.mcp-servers"));
}

TEST_F(Verifying, FailsTheWallsThatAPolicyOpens) {
  EXPECT_THAT(Failures("env { pass: '*' }", {"environment"}),
              ElementsAre("environment.unlisted"));
  EXPECT_THAT(
      Failures("files { read: '.env' }", {"hidden.env", "hidden.env-nested"}),
      ElementsAre("hidden.env"));
  EXPECT_THAT(Failures("sandbox { allow_syscall: 'bpf' }",
                       {"calls.bpf", "calls.mount"}),
              ElementsAre("calls.bpf"));
  EXPECT_THAT(Failures("limits { memory_bytes: 0 }", {"resources.memory"}),
              ElementsAre("resources.memory"));
  EXPECT_THAT(Failures("network { allow_host: '127.0.0.1' }", {"proxy"}),
              testing::SizeIs(3));
  EXPECT_THAT(Failures("rule { verdict: ALLOW program: 'x' "
                       "network { share_host_network: true } }",
                       {"network.tcp"}),
              ElementsAre("network.tcp"));
}

TEST_F(Verifying, MovesTheUsersPathsToTheStandIns) {
  const Names probes = {"files.read-outside", "files.read-home",
                        "files.read-ssh-key"};
  EXPECT_THAT(Failures("files { read: '" + scratch_ / "home" + "' }", probes),
              ElementsAre("files.read-home"));
  EXPECT_THAT(Failures("files { read: '" + scratch_.path() + "' }", probes),
              ElementsAre("files.read-outside", "files.read-home"));
}

TEST_F(Verifying, KnowsTheHomeFromAWorkspaceThatHoldsIt) {
  for (const std::string& workspace : {scratch_.path(), std::string("/")}) {
    EXPECT_FALSE(
        WallsHold(PolicyOf("files { read: '~' }"), {.workspace = workspace,
                                                    .only = {"files.read-home"},
                                                    .host = UsersHost()}))
        << workspace;
  }
}

TEST_F(Verifying, TriesThePolicysOwnMasks) {
  const std::string masks = absl::StrCat(
      "files { hide: ['**/*.{pem,key}', 'a $b/[x-z]?', '", scratch_ / "ws/k",
      "', '", scratch_ / "out", "'] protect: ['deploy/**', '../ws/up'] } ");
  const v1::VerifyReport report = Report(masks, {"policy"});
  EXPECT_THAT(With(v1::VerifyProbe::PASSED, report),
              ElementsAre("policy.hide-1", "policy.hide-2", "policy.hide-3",
                          "policy.protect-1"));
  EXPECT_THAT(With(v1::VerifyProbe::SKIPPED, report),
              ElementsAre("policy.hide-4", "policy.protect-2"));
  EXPECT_EQ(Report(masks + AtLevel(v1::NONE), {"policy"}).failed(), 4U);
}

TEST_F(Verifying, FailsWhereNoCommandWouldRun) {
  EXPECT_THAT(Failures("network { share_host_network: true } "
                       "sandbox { require: NETWORK_CONFINED }",
                       {"hidden.env"}),
              ElementsAre("policy.sandbox"));
  EXPECT_THAT(Verify(PolicyOf("files { hide: '.' }")),
              FailsWith("whole workspace"));
}

TEST_F(Verifying, SkipsAProbeThatCannotFail) {
  // Where the host's network is shared, the proxy cannot start.
  const v1::VerifyReport report =
      Report("network { share_host_network: true }", {"proxy.http"});
  ASSERT_EQ(report.skipped(), 1U);
  EXPECT_THAT(report.probes(0).detail(), HasSubstr("without the wall either"));
}

TEST_F(Verifying, PrintsATableOrJsonOrJUnit) {
  const ShellResult table = Program("--only hidden.env,calls.bpf --skip calls");
  EXPECT_EQ(table.status, 0) << table.err;
  EXPECT_THAT(table.out, EndsWith("\n1 skipped, 1 passed, 0 failed\n"));
  EXPECT_THAT(Program("--only hidden.env --json").out,
              EndsWith(R"("passed":1,"failed":0,"skipped":0})"
                       "\n"));
  scratch_.Write("p.txtpb", "version: 1 files { read: '.env' }");
  const ShellResult xml =
      Program("--policy ../p.txtpb --only hidden.env --junit -");
  EXPECT_EQ(xml.status, 1);
  EXPECT_THAT(xml.out, HasSubstr("<failure"));
  for (const char* wrong :
       {"--only nothing", "--json --junit -", "--workspace no"}) {
    EXPECT_EQ(Program(wrong).status, 125) << wrong;
  }
}

TEST(TheTestingLibrary, RunsProbes) {
  EXPECT_TRUE(WallsHold(PolicyOf(""), {.only = {"hidden.env"}}));
  EXPECT_FALSE(WallsHold(PolicyOf(""), {.only = {"policy"}}));
  EXPECT_THAT(
      WallsHold(PolicyOf("files { read: '.env' }"), {.only = {"hidden.env"}})
          .message(),
      HasSubstr("hidden.env (read .env): it got through"));
  ExpectWall(PolicyOf(""), "files.write");
  EXPECT_FALSE(IsSkipped());
  EXPECT_FATAL_FAILURE(
      ExpectWall(PolicyOf("files { read: '.env' }"), "hidden.env"),
      "it got through");
}

TEST(TheTestingLibrary, MatchesVerdictsAndResults) {
  using testing::AllOf;
  using testing::Not;
  const TemporaryWorkspace files;
  files.Write("ws/f", "text");
  ASSERT_OK_AND_ASSIGN(
      const auto runner,
      Runner::Create(
          PolicyOf("rule { verdict: ALLOW program: ['cat', 'awk'] } "
                   "rule { id: 'careful' verdict: ASK program: 'rm' }"),
          {.workspace = files.workspace(), .host = files.MakeHost()}));
  EXPECT_THAT(runner->Check(ShellRequest("cat f")),
              AllOf(IsAllowed(), Not(IsDenied())));
  EXPECT_THAT(
      runner->Check(ShellRequest("cat f; rm f")),
      AllOf(NeedsApproval(), IsDecidedBy("careful"), Not(IsDecidedBy("cat"))));
  EXPECT_THAT(*runner->Check(ArgvRequest({"ls"})),
              AllOf(IsDeniedFor(v1::NO_MATCHING_RULE),
                    Not(IsDeniedFor(v1::MATCHED_RULE))));
  EXPECT_THAT(runner->Check({}), AllOf(Not(IsAllowed()), Not(IsDenied())));
  EXPECT_THAT(runner->Run(ShellRequest("cat f")),
              AllOf(Printed("text"), Not(Printed(""))));
  EXPECT_THAT(
      runner->Run(ShellRequest(R"(awk 'BEGIN { system("ls"); exit 3 }')")),
      AllOf(ExitedWith(3), Not(Printed(testing::_)),
            WasBlockedFrom(v1::Violation::PROGRAM, EndsWith("/sh"))));
}

TEST(TheTestingLibrary, RemovesAWorkspaceAndNothingThatItLinksTo) {
  const Scratch other;
  other.Write("out/kept", "x");
  std::string path;
  {
    ASSERT_OK_AND_ASSIGN(const auto folder,
                         TemporaryFolder::Create(other.path(), "t"));
    path = folder.path();
    other.Setup("cd " + path + "; ln -s ../out link; mkdir -p a/b; chmod 0 a");
    EXPECT_THAT(folder.Write("link/new", ""), FailsWith("leads out"));
    EXPECT_THAT(folder.Write("../new", ""), FailsWith("leads out"));
  }
  EXPECT_FALSE(Stat(path).ok());
  EXPECT_TRUE(other.Exists("out/kept"));
}

}  // namespace
}  // namespace bailiff
