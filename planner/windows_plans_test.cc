// Plans for Windows, against folders that are laid out as it has them.

#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "base/path.h"
#include "planner/planning_test.h"

namespace bailiff {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr absl::string_view kPackageShim = R"(@ECHO off
GOTO start
:find_dp0
SET dp0=%~dp0
EXIT /b
:start
SETLOCAL
CALL :find_dp0

IF EXIST "%dp0%\node.exe" (
  SET "_prog=%dp0%\node.exe"
) ELSE (
  SET "_prog=node"
  SET PATHEXT=%PATHEXT:;.JS;=;%
)

endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%"  "%dp0%\SCRIPT" %*
)";

constexpr absl::string_view kNpmShim =
    R"(:: Created by npm, please don't edit manually.
@ECHO OFF

SETLOCAL

SET "NODE_EXE=%~dp0\node.exe"
IF NOT EXIST "%NODE_EXE%" (
  SET "NODE_EXE=node"
)

SET "NPM_PREFIX_JS=%~dp0\node_modules\npm\bin\npm-prefix.js"
SET "NPM_CLI_JS=%~dp0\node_modules\npm\bin\npm-cli.js"
FOR /F "delims=" %%F IN ('CALL "%NODE_EXE%" "%NPM_PREFIX_JS%"') DO (
  SET "NPM_PREFIX_NPM_CLI_JS=%%F\node_modules\npm\bin\npm-cli.js"
)
IF EXIST "%NPM_PREFIX_NPM_CLI_JS%" (
  SET "NPM_CLI_JS=%NPM_PREFIX_NPM_CLI_JS%"
)

"%NODE_EXE%" "%NPM_CLI_JS%" %*
)";

class WindowsPlans : public Planning {
 protected:
  void SetUp() override {
    for (const char* file : {"Windows/System32/cmd.exe",
                             "Windows/System32/find.exe",
                             "Windows/System32/Curl.exe",
                             "Windows/System32/bash.exe",
                             "Windows/System32/powershell.exe",
                             "Apps/Git/cmd/git.exe",
                             "Apps/Git/usr/bin/msys-2.0.dll",
                             "Apps/Git/usr/bin/bash.exe",
                             "Apps/Git/usr/bin/sh.exe",
                             "Apps/Git/usr/bin/find.exe",
                             "Apps/Git/usr/bin/env.exe",
                             "Apps/node/node.exe",
                             "Apps/node/node_modules/npm/bin/npm-cli.js",
                             "tools/gradle.bat",
                             "out/git.exe",
                             "ws/git.exe",
                             "ws/sub/x",
                             "ws/.git/hooks/x",
                             "ws/.env",
                             "ws/node_modules/jest/cli.js",
                             "ws/node_modules/.bin/jest"}) {
      scratch_.Write(file, "MZ");
    }
    scratch_.Write("Apps/node/npm.cmd", kNpmShim);
    WriteShim("ws/node_modules/.bin/jest.cmd", R"(..\jest\cli.js)");
    host_ = {
        .environment = {{"SYSTEMROOT", Native("WINDOWS")},
                        {"PROGRAMFILES", Native("Apps")},
                        {"PATHEXT", ".COM;.EXE;.BAT;.CMD;.JS"},
                        {"MY_TOKEN", "canary"},
                        {"STAGE", "one"},
                        {"PATH",
                         absl::StrJoin({std::string("."), Native("ws"),
                                        Native("windows/system32"),
                                        Native("Apps/Git/cmd"),
                                        Native("Apps/node"), Native("tools")},
                                       ";")}},
        .home = scratch_ / "home",
        .platform = &kWindowsPlatform};
    // Windows has no guard, whatever the caller says.
    options_.guarded = true;
    Use("");
  }

  void Use(const std::string& more, const std::string& files = "") {
    const std::string policy = R"(version: 1
      rule { verdict: ALLOW program: [
        "Node", "npm", "npx", "yarn", "gradle", "cmd", "powershell", "env", "sh"] }
      rule { verdict: ALLOW program: "git.exe" subcommand: "status" }
      rule { verdict: ALLOW program: "find" forbid_flag: "-delete" }
      rule { verdict: ALLOW program: ["jest", "cross-env"] in_workspace: true }
    )" + more + " files { toolchains: true " +
                               files + " }";
    scope_ =
        Scope::Create(Policy::Parse(policy).value(), host_, scratch_ / "ws")
            .value();
  }

  std::string Native(absl::string_view name) const {
    return ToWindowsPath(scratch_ / name);
  }

  void WriteShim(absl::string_view name, absl::string_view script) const {
    scratch_.Write(name, absl::StrReplaceAll(kPackageShim, {{"SCRIPT", script},
                                                            {"\n", "\r\n"}}));
  }

  void WriteBody(absl::string_view body) const {
    scratch_.Write("ws/package.json",
                   absl::StrCat(R"({"scripts": {"test": ")",
                                absl::StrReplaceAll(
                                    body, {{"\\", "\\\\"}, {"\"", "\\\""}}),
                                "\"}}"));
  }

  PlannedRun Argv(const std::vector<std::string>& words) const {
    v1::RunRequest request;
    request.mutable_argv()->Add(words.begin(), words.end());
    return Request(request).value();
  }

  v1::Reason ReasonOf(const std::vector<std::string>& words) const {
    return Argv(words).plan.refusal().reason();
  }

  // With "@" for the folder that holds everything.
  std::string Line(const PlannedRun& run) const {
    EXPECT_EQ(run.plan.verdict(), v1::ALLOW) << RenderPlan(run.plan);
    return absl::StrReplaceAll(run.launch->command_line(), {{Native(""), "@"}});
  }

  Host host_;
};

TEST_F(WindowsPlans, SearchesPathAndPathextWithoutTheWorkingDirectory) {
  EXPECT_EQ(Line(Argv({"GIT", "status", "a b\\", "\""})),
            R"("@\Apps\Git\cmd\GIT.exe" status "a b\\" "\"")");
  EXPECT_EQ(ReasonOf({".\\git", "status"}), v1::NO_MATCHING_RULE);
  EXPECT_EQ(Argv({"yarn", "--version"}).missing_program, "yarn");
  EXPECT_THAT(
      Argv({Native("out/git.exe"), "status"}).plan.refusal().suggestion(),
      HasSubstr("files { read:"));
  // A junction's target is trusted, but not from where a command made it.
  scratch_.Setup("ln -s ../Apps/Git/cmd junction");
  EXPECT_EQ(ReasonOf({"junction\\git", "status"}), v1::NO_MATCHING_RULE);
}

TEST_F(WindowsPlans, NoSpellingEscapesADenyRule) {
  Use(R"(default_verdict: ALLOW
         rule { verdict: DENY program: ["cURL.exe", "W?et", "*.com", "del"] }
         rule { verdict: DENY program: ["pnpm", "NPM.cmd"] script: "test" })");
  scratch_.Setup(
      "ln -s ../Windows/System32/Curl.exe other.exe; touch curl.cmd");
  WriteBody("node");
  for (const std::string& word : std::vector<std::string>{
           "curl", "CURL.EXE", ".\\curl", "./other", "WGET.bat", "a.COM",
           Native("windows/SYSTEM32/curl")}) {
    EXPECT_EQ(ReasonOf({word}), v1::MATCHED_RULE) << word;
  }
  for (const char* word : {"curl.exe.", "curl.exe ", "curl.exe::$DATA",
                           "CURL~1.EXE", "SYSTEM~1\\a", "C:curl", "con",
                           "\\\\server\\share\\a", "\\\\.\\C:\\a"}) {
    EXPECT_EQ(ReasonOf({word}), v1::PATH_NOT_ALLOWED) << word;
  }
  ExpectAll(v1::MATCHED_RULE, {"env Curl.exe", "\"$x\"/CURL.exe", "Npm test"});
  ExpectAll(v1::MATCHED_RULE, {"ERASE a", "cmd /c \"node & CURL\""}, "cmd");
  ExpectAllowed({"a.exe"});
}

TEST_F(WindowsPlans, AWordKnownOnlyAtRunTimeMatchesNoRuleThatDependsOnIt) {
  ExpectAll(v1::NO_MATCHING_RULE, {"git $x", "find $x"});
  ExpectAll(v1::UNREADABLE_COMMAND, {"$x", "node >$x", "npm test -- $x"});
  // The MSYS runtime takes the quotes off, and expands the braces.
  ExpectAll(v1::NO_MATCHING_RULE, {"find . '-delete'", "find {.,-delete}"},
            "cmd");
  ExpectAllowed({"node '-delete' *", "find . -name a"}, "cmd");
}

TEST_F(WindowsPlans, BuildsTheEnvironmentInAnyCase) {
  Use(R"(env { pass: "stage" set { key: "Tz" value: "UTC" } })");
  v1::RunRequest request;
  request.add_argv("node");
  (*request.mutable_set_env())["ci"] = "0";
  const auto variables = Request(request)->launch->environment();
  for (const std::string& entry : std::vector<std::string>{
           "STAGE=one", "TZ=UTC", "CI=0", "PATHEXT=.COM;.EXE;.BAT;.CMD",
           "NODEFAULTCURRENTDIRECTORYINEXEPATH=1",
           "SYSTEMROOT=" + Native("WINDOWS"),
           "COMSPEC=" + Native("WINDOWS/System32/cmd.exe"),
           absl::StrReplaceAll(R"(PATH=@\Apps\Git\usr\bin;@\Windows\System32;)"
                               R"(@\Apps\Git\cmd;@\Apps\node;@\tools)",
                               {{"@", Native("")}})}) {
    EXPECT_THAT(variables, Contains(entry));
  }
  EXPECT_THAT(variables, Not(Contains(HasSubstr("canary"))));
  EXPECT_THAT(variables, Not(Contains("CI=1")));
  request.add_unset_env("CI");
  EXPECT_FALSE(Request(request).ok());

  ExpectAll(v1::VARIABLE_NOT_ALLOWED,
            {"set Path=a", "set \"ComSpec=a\"", "set node_options=-r a",
             "set PATHEXT=.JS", "set NoDefaultCurrentDirectoryInExePath="},
            "cmd");
  ExpectAll(v1::VARIABLE_NOT_ALLOWED, {"env 'a^=b' node", "MSYS=noglob node"});
  ExpectAllowed({"set NODE_ENV=test&& node"}, "cmd");
}

TEST_F(WindowsPlans, JudgesFilesByWhatWindowsOpens) {
  Use("", R"(protect: "Sub\\Locked")");
  scratch_.Setup("ln -s .git/hooks junction; ln -s /UNC/server/share remote");
  ExpectAll(v1::PATH_NOT_ALLOWED,
            {"node >.GIT\\Hooks\\a", "node >.git.\\hooks\\a", "node >GIT~1\\a",
             "node >junction\\a", "node >sub\\LOCKED", "node <.ENV",
             "node <.env::$DATA", "node >a:b", "node >com1", "node >..\\out\\a",
             "node >\\\\server\\share\\a", "node >remote\\a",
             "cd .git && node >config", "cd sub & node >..\\a"},
            "cmd");
  ExpectAllowed({"node >NUL 2>&1", "node >SUB\\a", "cd Sub && node >..\\a"},
                "cmd");
  ExpectAllowed({"node >/dev/null", "node >/tmp/a", "cd sub && node >../a"});
  ExpectAll(v1::PATH_NOT_ALLOWED, {"node >/c/a", "node >'.git\\config'"});
  ExpectAll(v1::UNREADABLE_COMMAND, {"node >/tmp/../proc/cygdrive/c/a"});
  EXPECT_THAT(scope_->files.Explain(scratch_ / "ws/remote/a").explanation(),
              HasSubstr("network share"));

  v1::RunRequest request;
  request.add_argv("node");
  request.set_working_directory(".\\SUB\\");
  EXPECT_EQ(Request(request)->launch->working_directory(), scratch_ / "ws/sub");
  request.set_working_directory("..\\out");
  EXPECT_EQ(Request(request)->plan.refusal().reason(), v1::PATH_NOT_ALLOWED);
  request.set_working_directory("sub.");
  EXPECT_FALSE(Request(request).ok());
}

TEST_F(WindowsPlans, CoversTheHomesSecretsInAWideGrant) {
  Use("", R"(write: "..")");
  const auto explain = [&](absl::string_view name) {
    return scope_->files.Explain(scratch_ / absl::StrCat("home/", name));
  };
  EXPECT_TRUE(explain("notes").writable());
  EXPECT_FALSE(explain(".SSH/id").readable());
  EXPECT_FALSE(explain("appdata/roaming/GitHub CLI/hosts.yml").readable());
  EXPECT_FALSE(explain("Documents/PowerShell/profile.ps1").writable());
}

TEST_F(WindowsPlans, EscapesOrRefusesABatchFilesArguments) {
  const PlannedRun run = Argv({"gradle", "a&b", "c"});
  EXPECT_EQ(run.launch->program(), scratch_ / "WINDOWS/System32/cmd.exe");
  EXPECT_THAT(
      Line(run),
      testing::EndsWith(R"( /v:off /s /c ""@\tools\gradle.bat" "a&b" c")"));
  EXPECT_EQ(ReasonOf({"gradle", "\"&curl"}), v1::ARGUMENT_NOT_ALLOWED);
  EXPECT_EQ(ReasonOf({"gradle", "%PATH%"}), v1::ARGUMENT_NOT_ALLOWED);
  ExpectAll(v1::UNREADABLE_COMMAND,
            {"true; gradle.bat 'a&curl'", "env gradle.bat $x"});
  ExpectAll(v1::UNREADABLE_COMMAND, {"gradle a^&curl"}, "cmd");
  ExpectAllowed({"gradle \"a&b\"", "node a^&b"}, "cmd");
}

TEST_F(WindowsPlans, ResolvesNpmsShimsToNodeAndAScript) {
  WriteBody("node");
  EXPECT_EQ(Line(Text("npm test -- '%a%\"'")),
            R"("@\Apps\node\node.exe" )"
            R"(@\Apps\node\node_modules\npm\bin\npm-cli.js test -- "%a%\"")");
  EXPECT_EQ(Line(Argv({"node_modules/.bin/jest"})),
            R"("@\Apps\node\node.exe" @\ws\node_modules\jest\cli.js)");
  // One that does more is a batch file like any other.
  scratch_.Write(
      "ws/jest.cmd",
      "set A=1\r\n" + scratch_.Read("ws/node_modules/.bin/jest.cmd"));
  EXPECT_THAT(Line(Argv({"./jest"})), HasSubstr("cmd.exe"));
  // The host's shim does not vouch for a script in the workspace.
  WriteShim("tools/yarn.cmd", R"(..\ws\node_modules\jest\cli.js)");
  EXPECT_EQ(ReasonOf({"yarn", "--version"}), v1::NO_MATCHING_RULE);
}

TEST_F(WindowsPlans, ReadsBodiesAsCmdDoes) {
  const auto expect = [&](absl::string_view body, v1::Reason reason) {
    WriteBody(body);
    SCOPED_TRACE(body);
    ExpectAll(reason, {"npm test"});
  };
  expect("node 'a & curl'", v1::NO_MATCHING_RULE);
  expect("node a; $(curl)", v1::REASON_UNSPECIFIED);
  // Yarn may have a shell of its own.
  ExpectAll(v1::NO_MATCHING_RULE, {"yarn test"});
  expect("node %npm_package_name%", v1::UNREADABLE_COMMAND);
  expect("cross-env A=1 node $A", v1::UNREADABLE_COMMAND);
  expect("git status", v1::NO_MATCHING_RULE);  // The workspace has a git.exe.
  scratch_.Write("ws/node_modules/.bin/gradle.cmd", "");
  expect("gradle", v1::NO_MATCHING_RULE);
  scratch_.Write("ws/jest.js", "");
  Use(R"(rule { verdict: ALLOW program: "jest.js" in_workspace: true })");
  expect(".\\jest.js", v1::UNREADABLE_COMMAND);

  WriteBody("node a && jest");
  ExpectAll(v1::UNREADABLE_COMMAND,
            {"npm test -- 'a&curl'", "npm --prefix '\\ws' test"});
  WriteBody("jest");
  EXPECT_EQ(Programs("npm test -- 'a&b \"c'"),
            "npm,test,--,a&b \"c | jest,a&b \"c");
  ExpectAllowed({"npm test -- 'a&b \"c'", "npx jest 'a b'"});

  // npm reads it all the same.
  scratch_.Write("ws/.npmrc", "script-shell=curl");
  Use("", R"(hide: ".npmrc")");
  ExpectAll(v1::SETTING_NOT_ALLOWED, {"npm test"});
}

TEST_F(WindowsPlans, RunsTextInGitBash) {
  EXPECT_EQ(Line(Text("find . | node \"a\\b\"")),
            R"("@\Apps\Git\usr\bin\bash.exe" --noprofile --norc -c -- )"
            R"("find . | node \"a\\b\"")");
  EXPECT_EQ(Line(Text("find . -name '*.c'")),
            R"("@\Apps\Git\usr\bin\find.exe" . -name "*.c")");
  ExpectAllowed({"/usr/bin/env node"});
  ExpectAll(v1::NO_MATCHING_RULE,
            {"sh -c 'env {curl,a}'", "/proc/cygdrive/c/node"});

  scratch_.Setup("rm -r ../Apps/Git/usr");
  Use("");
  EXPECT_THAT(Text("node; node").plan.refusal().message(),
              HasSubstr("needs Git for Windows"));
  ExpectAllowed({"git status"});
}

TEST_F(WindowsPlans, ReadsCmdButNotPowerShell) {
  EXPECT_THAT(Line(Text("node \"a\" & node", "cmd")),
              testing::EndsWith(R"(/s /c "node "a" & node")"));
  EXPECT_EQ(ReasonOf({"cmd", "/c", "node", "a&curl"}), v1::NO_MATCHING_RULE);
  EXPECT_EQ(ReasonOf({"cmd", "/c", "node a"}), v1::REASON_UNSPECIFIED);
  scratch_.Write("ws/node a.cmd", "");
  EXPECT_EQ(ReasonOf({"cmd", "/c", "node a"}), v1::NO_MATCHING_RULE);
  EXPECT_EQ(ReasonOf({"cmd"}), v1::UNREADABLE_COMMAND);
  ExpectAll(v1::UNREADABLE_COMMAND,
            {"true | cmd /c node", "powershell -enc AA", "powershell node",
             "powershell -File -", "PowerShell.exe -c a -File a.ps1"});
  ExpectAll(v1::UNREADABLE_COMMAND, {"node"}, "powershell");
  ExpectAll(v1::UNREADABLE_COMMAND, {"node"}, "pwsh");
  ExpectAllowed({"powershell -NoProfile -File a.ps1 b"});
  Use("default_verdict: ASK");
  const PlannedRun asked = Text("Get-Date; \"a\"", "powershell");
  EXPECT_EQ(asked.plan.verdict(), v1::ASK);
  EXPECT_THAT(asked.launch->command_line(),
              testing::EndsWith(R"(-Command "Get-Date; \"a\"")"));
}

TEST_F(WindowsPlans, PinsCountInAnyCase) {
  Use(absl::StrCat(R"(pin { program: "JEST.cmd" sha256: ")",
                   std::string(64, '0'), "\" }"));
  EXPECT_EQ(ReasonOf({"node_modules\\.bin\\jest"}), v1::PIN_MISMATCH);
}

TEST_F(Planning, HasNoShellOfWindowsElsewhere) {
  ExpectAll(v1::SHELL_NOT_ALLOWED, {"ls"}, "cmd");
}

}  // namespace
}  // namespace bailiff
