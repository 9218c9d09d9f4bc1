// Random layers under random ceilings. Whatever the layered policy permits, the
// ceiling alone must permit, as judged by the parts that judge real runs.
// BAILIFF_SEEDS=COUNT makes a longer run.

#include <algorithm>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "authoring/command.h"
#include "authoring/diff/diff.h"
#include "bailiff/plan.h"
#include "base/file.h"
#include "base/path.h"
#include "planner/scripts/install_scripts.h"
#include "policy/guard/exec_judge.h"
#include "policy/network/host_rules.h"
#include "policy/network/network_settings.h"
#include "policy/scope/scope.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

int SeedCount() {
  const char* given = std::getenv("BAILIFF_SEEDS");
  int count = 0;
  return given != nullptr && absl::SimpleAtoi(given, &count) ? count : 100;
}

// In each, "@" is the scratch folder.
// NOLINTBEGIN(bugprone-suspicious-missing-comma): long rows are wrapped.
constexpr const char* kLayerSettings[] = {
    "default_verdict: ALLOW|default_verdict: ASK",
    "files { read: '@/out' }",
    "files { write: '@/out' }",
    "files { read: '@/out/sub' }",
    "files { write: '@/out/sub' }",
    "files { read: '@/out/link' }|files { read: '@/out/../home' }",
    "files { read: '~' }|files { write: '~' }",
    "files { read: '~/.ssh' }|files { read: '~/.ssh/id' }|files { write: "
    "'~/bin' }",
    "files { read: '.env' }|files { write: '.vscode' }|files { write: 'src' }",
    "files { hide: 'src' }|files { protect: 'src' }|files { hide: '@/out/sub' "
    "}",
    "files { read_only_workspace: true }|files { read_only_workspace: false }",
    "network { allow_host: '*' }|network { allow_host: '*.a.test:443' }",
    "network { allow_host: 'x.a.test' }|network { allow_host: 'x.a.test:443' }",
    "network { allow_host: '10.0.0.1' }|network { allow_host: '10.0.0.0/7' }",
    "network { deny_host: 'x.a.test' }",
    "network { unlisted_host: ASK }",
    "network { connect_port: 5432 }",
    "network { listen_port: 3000 }",
    "env { pass: 'MY_*' }|env { pass: 'MY_TOKEN' }|env { pass: 'MY_NAME' }",
    "env { allow_set: 'LD_*' }|env { allow_set: 'LD_PRELOAD' }",
    "env { set { key: 'NODE_OPTIONS' value: '-r x' } }",
    "limits { max_timeout_ms: 5000 }|limits { timeout_ms: 900000 }",
    "limits { memory_bytes: 0 }|limits { memory_bytes: 1000000 }",
    "sandbox { minimum: NONE }|sandbox { minimum: REDUCED maximum: REDUCED }",
    "sandbox { allow_syscall: 'ptrace' }",
    "sandbox { require: EXEC_GUARD }",
    "git { sign_commits: true }|git { sign_commits: false }",
    "arguments { max_count: 1 }|arguments { max_count: 9 }",
    "shell { allow: ['bash', 'dash'] }",
    "packages { fetch: '*' }|packages { fetch: 'left-pad' }",
    "wrapper { program: 'env' operands: 9 }",
    "audit { log: '@/log' }|audit { log: '@/other' }",
    "redact { known_shapes: true }|redact { known_shapes: false }",
    "file_change_verdict: DENY|file_change_verdict: ALLOW"};
// NOLINTEND(bugprone-suspicious-missing-comma)

constexpr const char* kLayerConditions =
    "program: '*'|program: '*'|program: 'git'|program: 'git' subcommand: "
    "'push'|"
    "program: ['wc', 'ls']|program: 'wc' forbid_flag: '-l'|program: 'env'|"
    "program: 'npm'|program: 'npm' script: 'test'|program: 'npm' script: "
    "'deploy'|"
    "program: 'x' in_workspace: true";

constexpr const char* kLayerGrants =
    "|||may_run: '**'|may_run: 'wc'|network { allow_host: 'b.test' }|"
    "files { write: '@/out' }|files { read: '@/out/link' }|"
    "network { deny_host: 'b.test' }";

constexpr const char* kProbeTexts[] = {
    "git push", "git log",        "wc -l f",      "ls a b", "env wc -l",
    "npm test", "npm run deploy", "npx left-pad", "./x",    "LD_PRELOAD=x ls",
    "cd src",   "ls > src/f",     "eval \"$x\""};

constexpr const char* kProbePaths[] = {
    "out/f",      "out/sub/f", "out/link",     "home/.ssh/id", "home/notes",
    "home/bin/x", "ws/.env",   "ws/.vscode/f", "ws/src/f",     "ws/x"};

class CeilingPropertyTest : public testing::Test {
 protected:
  CeilingPropertyTest() {
    for (const char* path : kProbePaths) {
      if (BaseName(path) != "link") scratch_.Write(path, "", 0755);
    }
    scratch_.Write("ws/package.json",
                   R"({"scripts": {"test": "ls", "deploy": "wc"}})");
    scratch_.Setup("ln -s ../home/.ssh/id ../out/link");
    host_.environment["MY_TOKEN"] = host_.environment["MY_NAME"] = "value";
  }

  bool Chance(int percent) {
    return static_cast<int>(random_() % 100) < percent;
  }

  std::string OneOf(absl::string_view choices) {
    const std::vector<std::string> all = absl::StrSplit(choices, '|');
    return absl::StrReplaceAll(all[random_() % all.size()],
                               {{"@", scratch_.path()}});
  }

  std::string RandomPolicy() {
    std::string text = "version: 1\n";
    for (const char* choices : kLayerSettings) {
      if (Chance(18)) absl::StrAppend(&text, OneOf(choices), "\n");
    }
    for (int count = random_() % 7; count > 0; --count) {
      const std::string verdict =
          OneOf("ALLOW|ALLOW|ALLOW|ALLOW approved: true|ASK|DENY");
      absl::StrAppend(&text, "rule { verdict: ", verdict, " ",
                      OneOf(kLayerConditions));
      absl::StrAppend(&text, " ", verdict == "DENY" ? "" : OneOf(kLayerGrants),
                      " }\n");
    }
    return text;
  }

  void ExpectNoMoreFiles(const FileAccess& own, const FileAccess& bound) {
    for (const char* path : kProbePaths) {
      const v1::PathAccess mine = own.Explain(scratch_ / path);
      const v1::PathAccess most = bound.Explain(mine.path());
      EXPECT_LE(mine.readable(), most.readable()) << path;
      // What cannot be read is written in the private home, if at all.
      EXPECT_LE(mine.readable() && mine.writable(), most.writable()) << path;
    }
  }

  static void ExpectNoMoreNetwork(const v1::NetworkPolicy& own,
                                  const v1::NetworkPolicy& bound) {
    ASSERT_OK_AND_ASSIGN(const auto mine, ports::HostRules::Compile(own));
    ASSERT_OK_AND_ASSIGN(const auto most, ports::HostRules::Compile(bound));
    for (const char* name : {"x.a.test", "y.a.test", "b.test", "10.0.0.1"}) {
      for (const uint16_t port : {80, 443}) {
        const ports::HostName host = *ports::HostName::Parse(name);
        EXPECT_GE(mine.JudgeHost(host, port).verdict,
                  most.JudgeHost(host, port).verdict)
            << name << ":" << port;
      }
    }
    EXPECT_LE(own.connect_port().empty() ? 0 : 1, bound.connect_port_size());
    EXPECT_LE(own.listen_port().empty() ? 0 : 1, bound.listen_port_size());
  }

  // What the guard lets a run start, it would let it start under the ceiling.
  void ExpectNoMoreExecs(const Scope& own, const PlannedRun& mine,
                         const Scope& bound, const PlannedRun& most) {
    ExecJudge layered(own, kPackageManagers, mine.plan, *mine.launch);
    ExecJudge alone(bound, kPackageManagers, most.plan, *most.launch);
    for (int i = 0; i < 6; ++i) {
      ExecAttempt attempt{.working_directory = scratch_ / "ws", .pid = 10 + i};
      attempt.argv =
          absl::StrSplit(OneOf("git push|git log|wc -l|wc|ls|id|@/ws/x"), ' ');
      const std::string path = JoinPath("/usr/bin", attempt.argv[0]);
      attempt.files.push_back({path, path, Stat(path).value_or(FileInfo())});
      const v1::Verdict verdict = layered.Judge(attempt).verdict;
      if (verdict == v1::DENY) continue;
      EXPECT_GE(verdict, alone.Judge(attempt).verdict) << path;
      ++execs_;
    }
  }

  void ExpectNoMoreRuns(const Scope& own, const Scope& bound) {
    for (const char* text : kProbeTexts) {
      SCOPED_TRACE(text);
      v1::RunRequest request;
      request.set_command(text);
      request.set_shell(Chance(10) ? "dash" : "");
      if (Chance(10)) request.mutable_limits()->set_timeout_ms(800'000);
      ASSERT_OK_AND_ASSIGN(const auto mine, PlanRequest(own, request, {true}));
      ASSERT_OK_AND_ASSIGN(const auto most,
                           PlanRequest(bound, request, {true}));
      ASSERT_GE(mine.plan.verdict(), most.plan.verdict());
      if (mine.plan.verdict() == v1::DENY) continue;
      ++runs_;
      ExpectNoMoreNetwork(
          MergeNetworkGrants(own.policy.settings().network(), mine.plan),
          MergeNetworkGrants(bound.policy.settings().network(), most.plan));
      ExpectNoMoreFiles(WithGrants(own, mine.plan),
                        WithGrants(bound, most.plan));
      ExpectNoMoreExecs(own, mine, bound, most);
    }
  }

  static FileAccess WithGrants(const Scope& scope, const v1::Plan& plan) {
    v1::FileGrants grants;
    for (const v1::RuleGrant& one : plan.grants())
      grants.MergeFrom(one.files());
    return *scope.files.With(grants);
  }

  static void ExpectNoMoreSettings(const Scope& own, const Scope& bound) {
    const v1::Policy& mine = own.policy.settings();
    const v1::Policy& most = bound.policy.settings();
    EXPECT_LE(mine.limits().timeout_ms(), most.limits().max_timeout_ms());
    EXPECT_LE(mine.limits().timeout_ms(), mine.limits().max_timeout_ms());
    // Less one, no limit is the greatest.
    EXPECT_LE(mine.limits().memory_bytes() - 1,
              most.limits().memory_bytes() - 1);
    EXPECT_GE(
        own.policy.WithMinimumLevel(v1::NONE).settings().sandbox().minimum(),
        most.sandbox().minimum());
    EXPECT_GE(mine.sandbox().minimum(), most.sandbox().minimum());
    EXPECT_GE(mine.sandbox().maximum(), most.sandbox().maximum());
    EXPECT_GE(mine.sandbox().require_size(),
              most.sandbox().require().empty() ? 0 : 1);
    EXPECT_LE(mine.sandbox().allow_syscall().empty() ? 0 : 1,
              most.sandbox().allow_syscall_size());
    EXPECT_EQ(mine.audit().log(), most.audit().log());
    EXPECT_GE(mine.redact().known_shapes(), most.redact().known_shapes());
    EXPECT_GE(mine.file_change_verdict() == v1::DENY,
              most.file_change_verdict() == v1::DENY);
    const Variables given = bound.environment.Build({}, false);
    for (const auto& [name, value] : own.environment.Build({}, false)) {
      EXPECT_TRUE(given.contains(name) || name == "GIT_CONFIG_NOSYSTEM")
          << name;
    }
  }

  Scratch scratch_;
  Host host_ = scratch_.MakeHost();
  std::mt19937 random_;
  int runs_ = 0;
  int execs_ = 0;
};

TEST_F(CeilingPropertyTest, NoLayerWidensACeiling) {
  int scopes = 0;
  for (int seed = 0; seed < SeedCount() && !HasFailure(); ++seed) {
    random_.seed(seed);
    const std::string top = RandomPolicy();
    const std::string middle = RandomPolicy() + OneOf("|extends: 'top.txtpb'");
    const std::string bottom = RandomPolicy();
    SCOPED_TRACE(
        absl::StrCat("seed ", seed, "\n", top, "\n", middle, "\n", bottom));
    const auto ceiling = Policy::Load(scratch_.Write("top.txtpb", top));
    scratch_.Write("middle.txtpb", middle + "\nceiling: 'top.txtpb'");
    auto layered = Policy::Load(
        scratch_.Write("bottom.txtpb",
                       bottom + OneOf("extends|ceiling") + ": 'middle.txtpb'"));
    if (Chance(30) && ceiling.ok()) {
      layered = Policy::Parse(bottom);
      if (layered.ok()) layered = layered->Under(*ceiling, "top");
    }
    // Settings that contradict each other do not load.
    if (!ceiling.ok() || !layered.ok()) continue;
    layered = Policy::Deserialize(layered->Serialize());
    const auto own = Scope::Create(*layered, host_, scratch_ / "ws");
    if (absl::IsPermissionDenied(own.status())) continue;
    ASSERT_OK(own);
    ASSERT_OK_AND_ASSIGN(const auto bound,
                         Scope::Create(*ceiling, host_, scratch_ / "ws"));
    ++scopes;
    ExpectNoMoreSettings(**own, *bound);
    ExpectNoMoreFiles((*own)->files, bound->files);
    ExpectNoMoreRuns(**own, *bound);
  }
  EXPECT_GT(scopes, SeedCount() / 3);
  EXPECT_GT(runs_, SeedCount());
  EXPECT_GT(execs_, SeedCount());
}

TEST_F(CeilingPropertyTest, DiffMissesNoMilderVerdict) {
  int milder = 0;
  for (int seed = 0; seed < 5 * SeedCount() && !HasFailure(); ++seed) {
    random_.seed(seed);
    std::vector<std::string> lines = absl::StrSplit(RandomPolicy(), '\n');
    std::erase_if(lines,
                  [](auto& line) { return line.starts_with("arguments"); });
    const std::string whole = absl::StrJoin(lines, "\n");
    lines.erase(lines.end() - std::min<size_t>(lines.size() - 1, 2 + seed % 2));
    auto before = Policy::Parse(whole);
    auto after = Policy::Parse(absl::StrJoin(lines, "\n"));
    if (!before.ok() || !after.ok()) continue;
    if (Chance(50)) std::swap(before, after);
    std::vector<authoring::Widening> found;
    ASSERT_OK(authoring::AddRuleWidenings(*before, *before, found));
    EXPECT_TRUE(found.empty());
    ASSERT_OK(authoring::AddRuleWidenings(*before, *after, found));
    for (const authoring::Command& command :
         std::vector<authoring::Command>{{"git", {"push"}},
                                         {"git", {"log"}},
                                         {"wc", {"-l"}},
                                         {"wc"},
                                         {"npm"},
                                         {"x", {}, true},
                                         {"id"}}) {
      const v1::Verdict now = command.JudgedBy(after->rules()).verdict;
      // Any ASK rule also asks about the workspace's program of that name.
      if (command.writable && now == v1::ASK) continue;
      if (now < command.JudgedBy(before->rules()).verdict) {
        ++milder;
        EXPECT_FALSE(found.empty())
            << "seed " << seed << command.Line() << whole;
      }
    }
  }
  EXPECT_GT(milder, SeedCount());
}

}  // namespace
}  // namespace bailiff
