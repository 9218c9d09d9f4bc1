#include <string>

#include "planner/scripts/expander_test.h"

namespace bailiff {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Pair;
using NpmTest = ExpanderTest;

TEST_F(NpmTest, RunsHooksDefaultsAndAliases) {
  WritePackage(".", "", "pretest test posttest a prestart stop");
  Write("server.js", "");
  Write("src/x", "");
  ExpectAll({
      {"npm test", "pretest; test; posttest"},
      {"npm t x -s -- --y a␣b [z]", "pretest; test x --y 'a b' [z]; posttest"},
      {"npm --loglevel warn rum a", "a"},
      {"npm runScript a", "a"},
      {"npm run-s a", "a"},
      {"npm tes", "pretest; test; posttest", "src"},
      {"npm test --ignore-s", "test"},
      {"npm test --ignore-scripts false", "pretest; test; posttest"},
      {"npm run a --coverage x --env=y", "a x"},
      {"npm run a --json=x", "a x"},
      {"npm start", "prestart; node server.js"},
      {"npm restart", "npm stop --if-present && npm start"},
      {"npm run env", "env"},
      {"npm run missing", ""},
      {"npm run", ""},
      {"npm test -h", ""},
      {"npm -v", ""},
      {"npm ls", ""},
      {"npm st", "UNREADABLE_COMMAND"},
      {"npm --no-omit dev test", "UNREADABLE_COMMAND; UNREADABLE_COMMAND"},
      {"npm explore a -- b c", "b c"},
  });
  EXPECT_EQ(Expand("npm run a").runs[0].origin, "a (package.json:1)");
}

TEST_F(NpmTest, RunsLifecycleScripts) {
  WritePackage(".", "",
               "test preinstall prepare prepack postpack prepublishOnly "
               "dependencies version",
               R"("name":"r","workspaces":["m"])");
  WritePackage("m", "m-", "postinstall");
  ExpectAll({
      {"npm ci", "m-postinstall; dependencies; preinstall; prepare"},
      {"npm i .", "m-postinstall; dependencies; preinstall; prepare"},
      {"npm it", "m-postinstall; dependencies; preinstall; prepare; test"},
      {"npm add x", "m-postinstall; dependencies"},
      {"npm rm x", "m-postinstall; dependencies"},
      {"npm audit fix", "m-postinstall; dependencies"},
      {"npm audit", ""},
      {"npm i --ignore-scripts", ""},
      {"npm i -g x", ""},
      {"npm i -g", "preinstall; prepare"},
      {"npm rebuild", "preinstall; m-postinstall"},
      {"npm rb other", ""},
      {"npm pack", "prepack; prepare; postpack"},
      {"npm pack other", ""},
      {"npm publish", "prepublishOnly; prepack; prepare; postpack"},
      {"npm version patch", "version"},
      {"npm version", ""},
      {"npm cache add .", "prepare"},
  });
}

TEST_F(NpmTest, ImpliesNodeGyp) {
  WritePackage(".", "", "");
  Write("binding.gyp", "");
  ExpectAll({{"npm i", "node-gyp rebuild"}});
  WritePackage(".", "", "", R"("gypfile":false)");
  ExpectAll({{"npm i", ""}});
}

TEST_F(NpmTest, SelectsWorkspaces) {
  WritePackage(".", "root-", "test",
               R"("workspaces":["p/*","!p/c","{q,z}/**"])");
  WritePackage("p/a", "a-", "test", R"("name":"@s/a")");
  WritePackage("p/b", "b-", "test");
  WritePackage("p/c", "c-", "test");
  WritePackage("q/x/d", "d-", "test");
  WritePackage("q/node_modules/e", "e-", "test");
  Write("p/a/.npmrc", "script-shell=x");
  ExpectAll({
      {"npm test -w @s/a", "a-test"},
      {"npm test -w b -w ./p/a/", "b-test; a-test"},
      {"npm test --workspace=p", "a-test; b-test"},
      {"npm test -ws", "a-test; b-test; d-test"},
      {"npm test -w b -iwr", "root-test; b-test"},
      {"npm test -w c", "UNREADABLE_COMMAND"},
      {"npm test", "a-test", "p/a"},
      {"npm test -ws", "a-test", "p/a"},
      {"npm test", "c-test", "p/c"},
      {"npm test -w ../b", "b-test", "p/a"},
      {"npm -C p/b test", "b-test"},
      {"npm test --prefix p/a", "a-test; SETTING_NOT_ALLOWED"},
      {"npm test --no-workspaces", "a-test; SETTING_NOT_ALLOWED", "p/a"},
      {"npm test --prefix none", "UNREADABLE_COMMAND"},
  });
  Write(".npmrc", "workspace[]=b\ninclude-workspace-root");
  ExpectAll({{"npm test", "root-test; b-test"}});
}

TEST_F(NpmTest, AMissingPackageGetsTheDefaultVerdict) {
  UsePolicy("default_verdict: ASK");
  EXPECT_EQ(Expand("npm test").problems.at(0).verdict, v1::ASK);
  Write("package.json", "{,}");
  EXPECT_EQ(Expand("npm test").problems.at(0).verdict, v1::ASK);
  Write("package.json", "{}" + std::string((8 << 20) - 2, ' '));
  ExpectAll({{"npm test", ""}});
  Write("package.json", "{}" + std::string(8 << 20, ' '));
  EXPECT_EQ(Expand("npm test").problems.at(0).verdict, v1::DENY);
  EXPECT_THAT(RefusalOf("npm test").message(), HasSubstr("8 MiB"));
}

TEST_F(NpmTest, ReadsNothingThatCommandsCannot) {
  const std::string secret = R"({"scripts":{"test":"secret"}})";
  Write(".env", secret);
  scratch_.Write("out/package.json", secret);
  Write("plain", secret);
  scratch_.Setup(
      "mkdir a b c; ln -s ../.env a/package.json; ln -s ../.env c/.npmrc\n"
      "ln -s ../../out/package.json b/package.json; ln -s ../plain "
      "c/package.json");
  ExpectAll({{"npm test", "UNREADABLE_COMMAND", "a"},
             {"npm test", "UNREADABLE_COMMAND", "b"},
             {"npm test -C ../out", "UNREADABLE_COMMAND"},
             {"npm test", "secret", "c"}});
}

TEST_F(NpmTest, RefusesSettingsByName) {
  WritePackage(".", "", "pretest test");
  for (const std::string key :
       {"script-shell", "node-options", "script_shell", "SCRIPT-SHELL",
        "ignore_scripts", "git", "prefix", "call", "yes", "userconfig",
        "node-gyp", "invented", "${X}-mirror", "workspace"}) {
    Write(".npmrc", "save-exact=true\r" + key + " = ${Y}");
    EXPECT_THAT(RefusalOf("npm test").message(),
                HasSubstr(key + " (.npmrc:2)"));
  }
  Write(".npmrc",
        "@s:registry=https://registry.test\n//registry.test/:_authToken=${T}\n"
        "save_exact\nshamefully-hoist=true\npublic-hoist-pattern[]=*\nelectron_"
        "mirror=x\nignore-scripts=true");
  ExpectAll({
      {"npm test", "test"},
      {"npm test --no-ignore-scripts", "pretest; test"},
      {"npm test --script-sh=x", "test; SETTING_NOT_ALLOWED"},
      {"npm test --Node_Options=x", "test; SETTING_NOT_ALLOWED"},
      {"npm test --ignore_scripts=false", "test; SETTING_NOT_ALLOWED"},
      {"npm test -- --script-shell", "test --script-shell"},
      {"npm config set script-shell x", "SETTING_NOT_ALLOWED"},
      {"npm set fund=false", ""},
  });
  UsePolicy(RefusalOf("npm test --node-options=x").suggestion());
  ExpectAll({{"npm test --node-options=x", "test"}});
}

TEST_F(NpmTest, SearchesEveryAncestorsPrograms) {
  WritePackage("a/b", "", "test");
  EXPECT_THAT(Expand("npm test", "a/b").runs.at(0).search_first,
              testing::IsSupersetOf({scratch_ / "ws/a/b/node_modules/.bin",
                                     scratch_ / "ws/a/node_modules/.bin",
                                     scratch_ / "ws/node_modules/.bin"}));
}

TEST_F(NpmTest, LeavesDynamicWordsToTheGuard) {
  WritePackage(".", "", "test");
  ExpectAll({{"npm run $X", ""}, {"npm test $X", "test $arguments"}});
  guarded_ = false;
  ExpectAll({{"npm test -- $X", "test $arguments"},
             {"npm run -- $X", "UNREADABLE_COMMAND"},
             {"npm test $X", "test $arguments; UNREADABLE_COMMAND"}});
}

TEST_F(NpmTest, ChecksTheGlobalSettingsThatAPrefixChooses) {
  WritePackage(".", "", "test");
  for (const char* line : {"node-options=--require=./x.js", "workspace=a"}) {
    Write("etc/npmrc", line);
    ExpectAll({{"npm test", "test"},
               {"npm --prefix . test", "test; SETTING_NOT_ALLOWED"}});
  }
}

TEST_F(NpmTest, RefusesAFolderThatIsTooDeepToSearch) {
  std::string deep;
  for (int i = 0; i < 2000; ++i) deep += "a/";
  for (const char* call : {"npx --prefix ", "pnpm --dir ", "yarn --cwd "}) {
    EXPECT_THAT(Describe(Expand(call + deep + " x")), HasSubstr("PLAN_LIMIT"));
  }
}

TEST_F(NpmTest, AFloodOfFlagsIsRefusedUnread) {
  EXPECT_THAT(Describe(Expand("npm test -" + std::string(100'000, 'd'))),
              HasSubstr("PLAN_LIMIT"));
}

TEST_F(NpmTest, NestedCallsInheritSettings) {
  WritePackage(".", "", "pretest test");
  const ScriptRun outer = Expand("npm test --ignore-scripts").runs.at(0);
  EXPECT_NE(outer.identity, Expand("npm test").runs.at(1).identity);
  inherited_ = outer.inherited;
  ExpectAll({{"npm test", "test"}});
  EXPECT_EQ(outer.identity, Expand("npm test").runs.at(0).identity);
}

TEST_F(NpmTest, RulesRestrictNamesAndPinBodies) {
  WritePackage(".", "", "pretest test lint:a prebuild build fmt gen");
  UsePolicy(
      R"(rule { verdict: ALLOW program: ["npm", "npx"] script: ["test", "lint:*"]
                      script_body { key: "build" value: "build" }
                      script_body { key: "fmt" value: "fmt" }
                      script_body { key: "gen" value: "other" } })");
  ExpectAll({{"npm test", "pretest; test"},
             {"npm run lint:a", "lint:a"},
             {"npm run fmt x", "fmt x"},
             {"npm run gen", "gen; PIN_MISMATCH"},
             {"npm run build", "prebuild; build; NO_MATCHING_RULE"},
             {"npm run absent", "NO_MATCHING_RULE"},
             {"npx -c x", "x; NO_MATCHING_RULE"}});
  UsePolicy(
      R"(rule { verdict: ALLOW program: "npm" } rule { verdict: ASK program: "npm" script: "gen" })");
  ExpectAll({{"npm run fmt", "fmt"}, {"npm run gen", "gen; MATCHED_RULE"}});
}

TEST_F(NpmTest, NpxIsTheProgramThatItStarts) {
  WritePackage(".", "", "prepare", R"("name":"own","bin":"cli.js")");
  Write("node_modules/.bin/tsc", "");
  WritePackage("node_modules/ts", "", "",
               R"("name":"ts","version":"5.1.0","bin":{"tsc":"x"})");
  ExpectAll({
      {"npx tsc -p a␣b", "'tsc' -p 'a b'"},
      {"npm x tsc -p a", "'tsc' a"},
      {"npx -y ts@5", "'tsc'"},
      {"npx -p ts -c a;b", "a;b"},
      {"npx own", "prepare; 'own'"},
      {"npx", "sh"},
      {"npx ts@4", "'ts'; SETTING_NOT_ALLOWED"},
      {"npx -p b tsc", "'tsc'; SETTING_NOT_ALLOWED"},
      {"npx ./lib", "'lib'; SETTING_NOT_ALLOWED"},
      {"npm init b", "'create-b'; SETTING_NOT_ALLOWED"},
      {"npx --shell x tsc", "'tsc'; SETTING_NOT_ALLOWED"},
  });
  EXPECT_THAT(Expand("npx tsc").environment,
              Contains(Pair("npm_config_yes", "false")));
  UsePolicy(RefusalOf("npx @s/b@1").suggestion());
  ExpectAll({{"npx @s/b@2", "'b'"},
             {"npx -p @s/b@npm:c b", "'b'; SETTING_NOT_ALLOWED"}});
}

TEST_F(NpmTest, AnInstallCanBringWhatNpxNeeds) {
  WritePackage(".", "", "");
  ScriptExpander expander(*scope_);
  ExpandWith(expander, "npm ci");
  EXPECT_EQ(Describe(ExpandWith(expander, "npx some-linter")), "'some-linter'");
  EXPECT_EQ(Describe(ExpandWith(expander, "npx -y some-linter")),
            "'some-linter'; SETTING_NOT_ALLOWED");
}

TEST_F(NpmTest, WithoutAGuardInstallsIgnoreScriptsAndLoseNoHook) {
  WritePackage(".", "", "pretest test lint");
  EXPECT_FALSE(
      Expand("npm ci").environment.contains("npm_config_ignore_scripts"));
  guarded_ = false;
  ScriptExpander expander(*scope_);
  EXPECT_THAT(ExpandWith(expander, "npm ci").environment,
              Contains(Pair("npm_config_ignore_scripts", "true")));
  EXPECT_EQ(Describe(ExpandWith(expander, "npm run lint")), "lint");
  EXPECT_EQ(Describe(ExpandWith(expander, "npm test")),
            "pretest; test; SETTING_NOT_ALLOWED");
  ExpectAll({{"npm ci --no-ignore-scripts", "SETTING_NOT_ALLOWED"}});
  WritePackage(".", "", "prepare");
  ExpectAll({{"npm ci", "prepare; SETTING_NOT_ALLOWED"},
             {"npm ci --ignore-scripts", ""}});
}

TEST_F(NpmTest, BoundsItsWork) {
  std::string names;
  for (int i = 0; i <= 10'000; ++i) absl::StrAppend(&names, " a", i);
  WritePackage(".", "", names);
  EXPECT_EQ(RefusalOf("run-s a*").reason(), v1::PLAN_LIMIT);
  WritePackage(".", std::string(4 << 20, 'x'), "a");
  ScriptExpander expander(*scope_);
  int calls = 0;
  while (calls < 100 && ExpandWith(expander, "npm run a").problems.empty())
    ++calls;
  EXPECT_EQ(calls, 63);
}

}  // namespace
}  // namespace bailiff
