#include <string>

#include "planner/scripts/expander_test.h"

namespace bailiff {
namespace {

class ToolsTest : public ExpanderTest {
 protected:
  ToolsTest() {
    WritePackage(".", "", "pretest test prepare b:x b:y b:y:z",
                 R"("name":"r","workspaces":["p/*","!p/b"])");
    Write("pnpm-workspace.yaml", "packages:\n  - p/*\n");
    WritePackage("p/a", "a-", "test postinstall",
                 R"("name":"@s/a","dependencies":{"b":"workspace:*"})");
    WritePackage("p/b", "b-", "test only:here", R"("name":"b")");
  }

  void ExpectRefused(const std::string& command, const std::string& file,
                     const std::string& content, const std::string& name) {
    const std::string before = scratch_.Read("ws/" + file);
    Write(file, content);
    EXPECT_THAT(RefusalOf(command).message(), testing::HasSubstr(name))
        << content;
    scratch_.Setup("rm " + file);
    if (!before.empty()) Write(file, before);
  }
};

TEST_F(ToolsTest, Pnpm) {
  ExpectAll({
      {"pnpm t -r [a]", "pretest; test -r '[a]'"},
      {"pnpm run -s b:x -- y", "b:x -- y"},
      {"pnpm run /b:y/", "b:y; b:y:z"},
      {"pnpm -r test", "a-test; b-test"},
      {"pnpm -F a test", "a-test"},
      {"pnpm --filter=@s/a... test", "a-test; b-test"},
      {"pnpm -F a^... test", "b-test"},
      {"pnpm -F ...^b test", "a-test"},
      {"pnpm -F ./p/* -F !b test", "a-test"},
      {"pnpm -F none test", "UNREADABLE_COMMAND"},
      {"pnpm -C p/b test", "b-test"},
      {"pnpm -w b:x", "b:x", "p/a"},
      {"pnpm tool -x", "[tool|-x]"},
      {"pnpm exec tool -r", "[tool|-r]"},
      {"pnpm -c exec a; b", "a; b"},
      {"pnpm i --frozen-lockfile", "prepare; a-postinstall"},
      {"pnpm add x --ignore-scripts", ""},
      {"pnpm it -r --ignore-scripts", "pretest; test; a-test; b-test"},
      {"pnpm version patch", "[npm|version|patch]"},
      {"pnpx tool@1 x", "[tool|x]; SETTING_NOT_ALLOWED"},
      {"pnpm --config.scriptShell=x b:x", "b:x; SETTING_NOT_ALLOWED"},
      {"pnpm --filte=a b:x", "b:x; SETTING_NOT_ALLOWED"},
  });
  ExpectRefused("pnpm test", ".pnpmfile.cjs", "", ".pnpmfile.cjs");
  ExpectRefused("pnpm test", "pnpm-workspace.yaml", "scriptShell: x",
                "scriptShell");
  ExpectRefused("pnpm test", ".npmrc", "verify-deps-before-run=install",
                "verify-deps");
  ExpectRefused("pnpm test", "package.json",
                R"({"pnpm":{"overrides":{},"executionEnv":{}}})",
                "executionEnv");
}

TEST_F(ToolsTest, Yarn) {
  Write("node_modules/.bin/tool", "");
  Write(".yarnrc", "# note\nnetwork-timeout 600000\n--add.exact true\n");
  Write(
      ".yarnrc.yml",
      "nodeLinker: node-modules\nnpmScopes:\n  s:\n    npmRegistryServer: x\n");
  ExpectAll({
      {"yarn", "prepare; a-postinstall"},
      {"yarn --version", ""},
      {"yarn add -D x", "prepare; a-postinstall"},
      {"yarn test --cwd x", "pretest; test --cwd x"},
      {"yarn -s run b:x -- -y", "b:x -y"},
      {"yarn test --cwd p/b -- x", "b-test x"},
      {"yarn --cwd p/b test", "b-test"},
      {"yarn --cwd .. b:x", "b:x; UNREADABLE_COMMAND", "p/a"},
      {"yarn tool a␣b", scratch_ / "ws/node_modules/.bin/tool 'a b'"},
      {"yarn workspace b test", "b-test"},
      {"yarn workspace c test", "UNREADABLE_COMMAND"},
      {"yarn workspaces run test", "a-test; b-test"},
      {"yarn workspaces foreach -Apt run postinstall", "a-postinstall"},
      {"yarn only:here", "b-only:here"},
      {"yarn run -T b:x", "b:x", "p/a"},
      {"yarn exec a;b c", "a;b c"},
      {"yarn node x.js", "[node|x.js]"},
      {"yarn create app", "[create-app]; SETTING_NOT_ALLOWED"},
      {"yarn set version berry", "SETTING_NOT_ALLOWED"},
      {"yarn --use-yarnrc=x b:x", "b:x; SETTING_NOT_ALLOWED"},
  });
  EXPECT_EQ(Expand("yarn").environment["YARN_ENABLE_SCRIPTS"], "false");
  ExpectRefused("yarn -v", ".yarnrc", "yarn-path \"./x.js\"", "yarn-path");
  ExpectRefused("yarn test", ".yarnrc", "registry \"x\" yarn-path \"./x.js\"",
                "yarn-path");
  ExpectRefused("yarn test", ".yarnrc.yml", "yarnPath: x.js", "yarnPath");
  ExpectRefused("yarn test", ".yarnrc.yml", "plugins:\n  - x.js", "plugins");
  ExpectRefused("yarn", "package.json",
                R"({"dependenciesMeta":{"native":{"built":true}}})", "native");
}

TEST_F(ToolsTest, RunAll) {
  ExpectAll({
      {"run-s test b:*", "[npm|run|test]; [npm|run|b:x]; [npm|run|b:y]"},
      {"run-p -lc --max-parallel 2 b:y:**", "[npm|run|b:y:z]"},
      {"npm-run-all -p b:{x,q} -s test␣--␣'a␣b'",
       "[npm|run|b:x]; [npm|run|test|--|a b]"},
      {"run-s test␣--␣{1}␣{2:-d} -- it's", "[npm|run|test|--|it's|d]"},
      {"run-s --script-shell=x test", "[npm|run|--script-shell=x|test]"},
      {"run-s --npm-path x test", "[npm|run|test]; SETTING_NOT_ALLOWED"},
      {"run-s b:!(x)", "UNREADABLE_COMMAND"},
  });
  inherited_ = Expand("yarn b:x").runs.at(0).inherited;
  ExpectAll({{"run-s test", "[yarn|run|test]"}});
}

TEST_F(ToolsTest, Concurrently) {
  ExpectAll({
      {"concurrently -k a␣b -n x,y 'c' --prefixColors auto -- d", "a b; c; d"},
      {"conc --raw npm:b:*(!z)␣-s", "npm run b:x -s; npm run b:y -s"},
      {"conc yarn:test --teardown a --teardown=b", "yarn run test; a; b"},
      {"conc -P a␣{1}␣{@} -- b;c d", R"(a b\;c b\;c d)"},
      {"conc -nx a", "a"},
  });
}

TEST_F(ToolsTest, CrossEnv) {
  ExpectAll({
      {"cross-env A=1 B='x␣y' tool C=2", "[A=1|B=x y|tool|C=2]"},
      {"cross-env --x-A=1 t'oo'l", "[A=1|tool]"},
      {"cross-env-shell A=1 a␣&& b", "[A=1]a && b"},
      {"cross-env A=1", ""},
  });
}

}  // namespace
}  // namespace bailiff
