#include "planner/scripts/install_scripts.h"

#include <string>
#include <vector>

#include "planner/scripts/expander_test.h"

namespace bailiff {
namespace {

class InstallScriptsTest : public ExpanderTest {
 protected:
  InstallScriptsTest() {
    WritePackage(
        ".", "", "test",
        R"("workspaces":["m"],"dependencies":{"own":"file:o.tgz","lib":"file:vendor/x"})");
    WritePackage("m", "", "");
  }

  ExecAttempt Attempt(const std::string& folder, const std::string& resolved) {
    return {.argv = {"sh", "-c", "build"},
            .environment = {"npm_lifecycle_event=postinstall",
                            "npm_lifecycle_script=build",
                            "npm_package_name=good", "npm_command=install",
                            "npm_execpath=/npm/bin/npm-cli.js",
                            "npm_package_resolved=" + resolved,
                            "npm_config_local_prefix=" + scratch_ / "ws"},
            .working_directory = CleanPath(scratch_ / ("ws/" + folder))};
  }

  // With a "+" if it is permitted.
  std::string NameOf(const ExecAttempt& attempt) {
    const auto script = RecognizeInstallScript(*scope_, attempt, {});
    return script ? script->package + (script->permitted ? "+" : "") : "";
  }
};

TEST_F(InstallScriptsTest, NamesAPackageByPlaceAndOrigin) {
  UsePolicy(R"(packages { install_scripts: ["good", "@s/*", "a>good"] })");
  const std::string good = "https://registry.test/good/-/good-1.0.0.tgz";
  const struct {
    std::string folder, resolved, expected;
  } cases[] = {
      {".", "", ""},
      {"m", "file:m", ""},
      {"node_modules/good", good, "good+"},
      {"m/node_modules/good", good, "good+"},
      {"node_modules/bad", "https://registry.test/bad/-/bad-1.tgz", "bad"},
      {"node_modules/@s/a", "https://registry.test/@s/a/-/a-1.tgz", "@s/a+"},
      {"node_modules/@s/a", "file:x.tgz", "@s/a@file:x.tgz"},
      {"node_modules/good", "https://u:p@registry.test/bad/-/good-1.tgz",
       "good@https://registry.test/bad/-/good-1.tgz"},
      {"node_modules/good", "https://registry.test/@x/good/-/g.tgz",
       "good@https://registry.test/@x/good/-/g.tgz"},
      {"node_modules/@s/a", "https://r.test/npm/@s%2fa/-/@s/a-1.tgz", "@s/a+"},
      {"node_modules/@s/a", "https://r.test/o/%40s%2Fa/-/1.0/a.tgz", "@s/a+"},
      {"node_modules/@s/a", "https://r.test/download/@s/a/1.0/3f", "@s/a+"},
      {"node_modules/good", "https://r.test/x/download/good/1/f",
       "good@https://r.test/x/download/good/1/f"},
      {"node_modules/good", "https://r.test/bad/-/good/-/f",
       "good@https://r.test/bad/-/good/-/f"},
      {"node_modules/good", "null", "good@unknown"},
      {"node_modules/b/node_modules/good", good, "b>good"},
      {"node_modules/a/node_modules/good", good, "a>good+"},
      {"node_modules/@s/a/node_modules/b", "", "@s/a>b"},
      {"node_modules/own", "file:o.tgz", "own"},
      {"vendor/x", "null", "lib"},
      {"vendor/y", "null", "file:vendor/y"},
      {"_cacache/tmp/git-clone1", "x", "git:prepare"},
      {"node_modules/.pnpm/good@1.0.0_x@2/node_modules/good", "", "good+"},
      {"node_modules/.pnpm/good@file+x.tgz/node_modules/good", "",
       "good@file+x.tgz"},
      {"node_modules/b/node_modules/.pnpm/good@1.0.0/node_modules/good", "",
       "b>.pnpm/good@1.0.0>good"},
  };
  for (const auto& [folder, resolved, expected] : cases) {
    EXPECT_EQ(NameOf(Attempt(folder, resolved)), expected) << folder;
  }
}

TEST_F(InstallScriptsTest, TellsOtherShellsApart) {
  ExecAttempt inner = Attempt("node_modules/own", "");
  inner.argv[2] = "cc x.c";
  EXPECT_EQ(NameOf(inner), "");
  ExecAttempt clone = Attempt(".", "");
  clone.environment.emplace_back(
      "_PACOTE_NO_PREPARE_=git+https://example.com/r.git#abc");
  EXPECT_EQ(NameOf(clone), "git+https://example.com/r.git");
}

TEST_F(InstallScriptsTest, ChecksARealCall) {
  UsePolicy("default_verdict: ALLOW");
  const auto check = [&](std::vector<std::string> argv) {
    ExecAttempt attempt = {.argv = std::move(argv),
                           .working_directory = scratch_ / "ws"};
    return CheckScriptCall(*scope_, attempt.argv[0], attempt, {});
  };
  EXPECT_THAT(check({"npm", "t", "a b"}).shells,
              testing::ElementsAre("test 'a b'"));
  EXPECT_FALSE(check({"npm", "t"}).problem);
  EXPECT_TRUE(check({"npm", "t", "--script-shell=x"}).problem);
  EXPECT_THAT(Expand("npx absent").problems, testing::IsEmpty());
  EXPECT_TRUE(check({"npx", "absent"}).problem);
}

}  // namespace
}  // namespace bailiff
