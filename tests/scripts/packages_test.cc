// Real npm in a real sandbox: install scripts, fetching, and the limits.

#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "bailiff/bailiff.hpp"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

// Serves the package "tool" on the sandbox's own loopback, and logs each
// request.
constexpr char kRegistry[] = R"(
const fs = require('fs')
const folder = fs.existsSync('private') ? 'blobs/3f' : 'tool/-'
const dist = { tarball: `http://127.0.0.1:4873/${folder}/tool-1.0.0.tgz` }
const version = { name: 'tool', version: '1.0.0', bin: { tool: 'cli.js' }, hasInstallScript: true, dist }
require('http').createServer((request, response) => {
  fs.appendFileSync('requests', request.url + '\n')
  response.end(request.url.endsWith('.tgz') ? fs.readFileSync('tool.tgz')
    : JSON.stringify({ name: 'tool', 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } }))
}).listen(4873, '127.0.0.1', () => console.log('ready')))";

class PackagesTest : public testing::Test {
 protected:
  void SetUp() override {
    scratch_.Write(
        "ws/.npmrc",
        "audit=false\nupdate-notifier=false\nregistry=http://127.0.0.1:4873");
    scratch_.Write("ws/registry.js", kRegistry);
  }

  // NAME.tgz, whose install script makes the file "ran" in its own folder.
  void Pack(const std::string& file, const std::string& name,
            const std::string& more = "") {
    scratch_.Write(
        "out/package/package.json",
        absl::StrCat(R"({"version":"1.0.0","name":")", name, R"(",)", more,
                     R"("scripts":{"postinstall":"echo > ran"}})"));
    scratch_.Write("out/package/cli.js",
                   "#!/usr/bin/env node\nconsole.log('tool ran')", 0755);
    scratch_.Setup(absl::StrCat("tar -C ../out -czf ", file, ".tgz package"));
  }

  v1::RunResult Run(const std::string& policy_text,
                    const std::string& command) {
    const auto policy = Policy::Parse(absl::StrCat(
        R"(version: 1 rule { verdict: ALLOW program: ["npm", "npx", "node"] }
           rule { verdict: ALLOW program: "tool" in_workspace: true })",
        policy_text));
    EXPECT_OK(policy);
    const auto runner = Runner::Create(*policy, {.workspace = scratch_ / "ws",
                                                 .prepared_sandboxes = 0,
                                                 .host = scratch_.MakeHost()});
    EXPECT_OK(runner);
    v1::RunRequest request;
    request.set_command(command);
    const absl::StatusOr<v1::RunResult> result = (*runner)->Run(request);
    EXPECT_OK(result);
    return result.value_or(v1::RunResult());
  }

  v1::RunResult RunWithRegistry(const std::string& policy,
                                const std::string& command) {
    return Run(policy, "read -r ready < <(node registry.js); " + command);
  }

  Scratch scratch_;
};

TEST_F(PackagesTest, OnlyNamedDependenciesAndTheProjectRunInstallScripts) {
  Pack("named", "named");
  Pack("other", "other");
  Pack("liar", "named");
  // Every script has the same text, so only its place tells whose it is.
  const std::string hook = R"("scripts":{"postinstall":"echo > ran"}})";
  scratch_.Write("ws/member/package.json", "{" + hook);
  scratch_.Write("ws/linked/package.json", "{" + hook);
  scratch_.Write(
      "ws/package.json",
      R"({"workspaces":["member"],"dependencies":{"named":"file:named.tgz",
      "other":"file:other.tgz","liar":"file:liar.tgz","linked":"file:linked"},)" +
          hook);

  const v1::RunResult result =
      Run(R"(packages { install_scripts: "named" })", "npm install --offline");
  ASSERT_TRUE(result.has_exit_code() && result.exit_code() == 0)
      << result.DebugString();
  EXPECT_THAT(result.skipped_install_scripts(),
              UnorderedElementsAre("other", "liar", "linked"));
  EXPECT_EQ(scratch_.Setup("find . -name ran | sort"),
            "./member/ran\n./node_modules/named/ran\n./ran\n");
}

TEST_F(PackagesTest, NpxAndMembersMayUseWhatTheRequestInstallsFirst) {
  const std::string own =
      "rule { verdict: ALLOW program: '*' only_in_workspace: true may_run: "
      "'node' }";
  Pack("fresh", "fresh", R"("bin":"cli.js",)");
  scratch_.Write("ws/package.json", R"({"workspaces":["member"],
      "devDependencies":{"fresh":"file:fresh.tgz"}})");
  scratch_.Write("ws/member/package.json",
                 R"({"name":"member","scripts":{"go":"fresh"}})");
  const std::string install = "npm install --offline && ";
  EXPECT_EQ(Run(own, install + "npx stranger").outcome(),
            v1::RunResult::REFUSED);
  for (const char* use : {"npx fresh", "npm run go -w member"}) {
    scratch_.Setup("rm -rf node_modules");
    EXPECT_EQ(Run("", install + use).outcome(), v1::RunResult::REFUSED);
    EXPECT_THAT(Run(own, install + use).standard_output().text(),
                testing::HasSubstr("tool ran"))
        << use;
  }
}

TEST_F(PackagesTest, AHookMayUseADependencyThatIsNotInstalledYet) {
  const std::string own =
      "rule { verdict: ALLOW program: '*' only_in_workspace: true may_run: "
      "'node' }";
  Pack("fresh", "fresh", R"("bin":"cli.js",)");
  const std::string hook = R"("scripts":{"prepare":"fresh"}})";
  scratch_.Write("ws/package.json", "{" + hook);
  EXPECT_EQ(Run(own, "npm install --offline").outcome(),
            v1::RunResult::REFUSED);
  scratch_.Write("ws/package.json",
                 R"({"devDependencies":{"fresh":"file:fresh.tgz"},)" + hook);
  EXPECT_EQ(Run("", "npm install --offline").outcome(), v1::RunResult::REFUSED);
  EXPECT_THAT(Run(own, "npm install --offline").standard_output().text(),
              testing::HasSubstr("tool ran"));
}

TEST_F(PackagesTest, ARegistrysPackageIsKnownByItsAddress) {
  Pack("tool", "tool", R"("bin":"cli.js",)");
  Pack("outer", "outer",
       R"("dependencies":{"tool":"1","alias":"npm:tool@1"},)");
  scratch_.Write("ws/package.json",
                 R"({"dependencies":{"outer":"file:outer.tgz"}})");
  const v1::RunResult result = RunWithRegistry(
      R"(packages { install_scripts: ["tool", "alias"] })", "npm install");
  EXPECT_TRUE(scratch_.Exists("ws/node_modules/tool/ran"))
      << result.DebugString();
  EXPECT_FALSE(scratch_.Exists("ws/node_modules/alias/ran"));
  EXPECT_THAT(
      result.skipped_install_scripts(),
      UnorderedElementsAre(
          "outer", "alias@http://127.0.0.1:4873/tool/-/tool-1.0.0.tgz"));
}

TEST_F(PackagesTest, APackageThatTheCommandAddsIsKnownByThatName) {
  Pack("tool", "tool");
  Pack("outer", "outer", R"("dependencies":{"tool":"1"},)");
  scratch_.Write("ws/private", "");
  const auto runs_script = [&](const std::string& command) {
    scratch_.Setup("rm -rf node_modules");
    const v1::RunResult result =
        RunWithRegistry("packages { install_scripts: 'tool' }", command);
    EXPECT_TRUE(scratch_.Exists("ws/node_modules/tool"))
        << result.DebugString();
    return scratch_.Exists("ws/node_modules/tool/ran");
  };
  scratch_.Write("ws/package.json", "{}");
  EXPECT_TRUE(runs_script("npm i tool"));
  EXPECT_TRUE(runs_script("npm ci"));
  // What a dependency asks for under that name could be anything.
  scratch_.Setup("echo {} > package.json; rm package-lock.json");
  EXPECT_FALSE(runs_script("npm i --dry-run tool; npm i ./outer.tgz"));
}

TEST_F(PackagesTest, NpxFetchesOnlyWhatThePolicyNames) {
  Pack("tool", "tool", R"("bin":"cli.js",)");
  EXPECT_EQ(RunWithRegistry("", "npx tool").outcome(), v1::RunResult::REFUSED);
  // These get past the planner, and meet the guard.
  for (const v1::RunResult& result :
       {RunWithRegistry("default_verdict: ALLOW", "npx --yes tool"),
        RunWithRegistry("", "name=$(echo tool); npx --yes $name")}) {
    ASSERT_EQ(result.violations_size(), 1) << result.DebugString();
    EXPECT_THAT(result.violations(0).DebugString(),
                HasSubstr("would fetch tool"));
  }
  EXPECT_FALSE(scratch_.Exists("ws/requests"));

  const v1::RunResult named =
      RunWithRegistry(R"(packages { fetch: "tool" })", "npx tool");
  EXPECT_THAT(named.standard_output().DebugString(), HasSubstr("tool ran"))
      << named.DebugString();
  EXPECT_THAT(named.skipped_install_scripts(), ElementsAre("tool"));
  EXPECT_THAT(scratch_.Read("ws/requests"), HasSubstr("tool-1.0.0.tgz"));
}

TEST_F(PackagesTest, ADynamicArgumentReachesTheScript) {
  scratch_.Write("ws/package.json", R"({"scripts":{"test":"echo got"}})");
  const v1::RunResult result = Run("", R"sh(npm -s test -- "$(echo a  b)")sh");
  EXPECT_THAT(result.standard_output().DebugString(), HasSubstr("got a b"))
      << result.DebugString();
}

TEST_F(PackagesTest, AShellThatAPackageSuppliesIsJudged) {
  scratch_.Write("ws/package.json", R"({"scripts":{"test":"echo fine"}})");
  EXPECT_EQ(Run("", "npm test").outcome(), v1::RunResult::EXITED);
  scratch_.Write("ws/node_modules/.bin/sh", "#!/bin/sh\n", 0755);
  EXPECT_EQ(Run("", "npm test").outcome(), v1::RunResult::REFUSED);
}

TEST_F(PackagesTest, AnUnquotedPatternOfScriptsIsPlanned) {
  scratch_.Write(
      "ws/package.json",
      R"({"scripts":{"a:x":"touch x","s":"run-s a:*","c":"conc npm:a:*"}})");
  for (const std::string name : {"s", "c"}) {
    EXPECT_THAT(
        Run(R"(rule { verdict: ALLOW program: ["run-s", "conc"] in_workspace: true })",
            "npm run " + name)
            .message(),
        HasSubstr("touch"));
  }
}

TEST_F(PackagesTest, CyclesAndDepthAreRefused) {
  std::string scripts =
      R"("loop":"run-s again","again":"yarn loop","grow":"npm run grow -- x")";
  for (int i = 0; i < 70; ++i)
    absl::StrAppend(&scripts, ",\"s", i, "\":\"npm run s", i + 1, "\"");
  scratch_.Write("ws/package.json",
                 absl::StrCat("{\"scripts\":{", scripts, "}}"));
  EXPECT_EQ(Run("default_verdict: ASK", "npm run loop").reason(),
            v1::PLAN_LIMIT);
  for (const std::string name : {"grow", "s0"}) {
    EXPECT_EQ(Run("default_verdict: ALLOW", "npm run " + name).reason(),
              v1::PLAN_LIMIT)
        << name;
  }
}

}  // namespace
}  // namespace bailiff
