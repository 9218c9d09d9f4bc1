#include <optional>
#include <string>

#include "policy/environment/environment_rules.h"
#include "policy/environment/variable_names.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Key;
using ::testing::Not;
using ::testing::Pair;

EnvironmentRules RulesFor(const std::string& policy,
                          const Variables& host = {}) {
  return EnvironmentRules(Policy::Parse("version: 1\n" + policy).value(),
                          {.environment = host, .home = "/home/user"},
                          {"/usr/bin", "/opt/bin"}, {{"CARGO_HOME", "/c"}});
}

std::optional<v1::Refusal> JudgeText(const EnvironmentRules& rules,
                                     absl::string_view assignment) {
  const size_t equals = assignment.find('=');
  return rules.JudgeAssignment(assignment.substr(0, equals),
                               assignment.substr(equals + 1));
}

TEST(Environment, IsBuiltFromEmpty) {
  const EnvironmentRules rules = RulesFor("", {{"LANG", "de_DE.UTF-8"},
                                               {"USER", "user"},
                                               {"PATH", ".:/usr/bin"},
                                               {"LC_TOKEN", "x"},
                                               {"OTHER", "x"}});
  EXPECT_EQ(rules.Build({}, false), (Variables{{"CARGO_HOME", "/c"},
                                               {"GIT_TERMINAL_PROMPT", "0"},
                                               {"HOME", "/home/user"},
                                               {"LANG", "de_DE.UTF-8"},
                                               {"NO_COLOR", "1"},
                                               {"PATH", "/usr/bin:/opt/bin"},
                                               {"TERM", "dumb"},
                                               {"USER", "user"}}));
  EXPECT_THAT(rules.Build({}, true), Contains(Pair("TERM", "xterm-256color")));
  EXPECT_THAT(rules.Build({}, true), Not(Contains(Key("CI"))));
}

TEST(Environment, RequestBeatsPolicyBeatsHostBeatsDefault) {
  const Variables built =
      RulesFor(R"(env { pass: ["A", "B", "C", "TERM", "PATH"]
                        set { key: "B" value: "policy" }
                        set { key: "C" value: "policy" } })",
               {{"A", "host"},
                {"B", "host"},
                {"C", "host"},
                {"TERM", "host"},
                {"PATH", "."}})
          .Build(TextProto(R"(set_env { key: "C" value: "request" }
                              unset_env: "CI")"),
                 false);
  EXPECT_THAT(built, IsSupersetOf({Pair("A", "host"), Pair("B", "policy"),
                                   Pair("C", "request"), Pair("TERM", "host"),
                                   Pair("PATH", "/usr/bin:/opt/bin")}));
  EXPECT_THAT(built, Not(Contains(Key("CI"))));
}

TEST(Environment, SecretsAndCodePassOnlyWhenListedExactly) {
  const Variables guarded = {{"GITHUB_TOKEN", "x"},
                             {"AWS_SECRET_ACCESS_KEY", "x"},
                             {"OPENAI_API_KEY", "x"},
                             {"PGPASSWORD", "x"},
                             {"MYSQL_PWD", "x"},
                             {"my_apikey", "x"},
                             {"SSH_AUTH_SOCK", "x"},
                             {"SENTRY_DSN", "x"},
                             {"DATABASE_URL", "postgres://u:p@example.com/db"},
                             {"LD_PRELOAD", "x.so"},
                             {"BASH_ENV", "x"},
                             {"TMPDIR", "/elsewhere"}};
  const EnvironmentRules any = RulesFor(R"(env { pass: "*" })", guarded);
  for (const auto& [name, value] : guarded) {
    EXPECT_THAT(any.Build({}, false), Not(Contains(Key(name))));
    EXPECT_THAT(
        RulesFor("env { pass: '" + name + "' }", guarded).Build({}, false),
        Contains(Pair(name, value)));
  }
  const Variables plain = {{"GIT_AUTHOR_NAME", "x"},
                           {"KEYBOARD", "x"},
                           {"SITE", "https://example.com/@a"}};
  EXPECT_THAT(RulesFor(R"(env { pass: "*" })", plain).Build({}, false),
              IsSupersetOf(plain));
}

TEST(Assignment, RefusesWhatChangesWhichCodeRuns) {
  const EnvironmentRules rules = RulesFor("");
  for (const char* text : {"PATH=./bin",
                           "PATH=",
                           "HOME=.",
                           "LD_PRELOAD=./x.so",
                           "LD_AUDIT=x",
                           "GCONV_PATH=.",
                           "BASH_ENV=x",
                           "ENV=./x",
                           "BASH_FUNC_ls%%=() { x; }",
                           "SHELLOPTS=xtrace",
                           "PS4=$(x)",
                           R"(PS4=\044(x))",
                           "IFS=a",
                           "IFS=/",
                           "IFS=-",
                           "OPTIND=a[$(x)]",
                           "CDPATH=..",
                           "PAGER=./x",
                           "PAGER=cat;x",
                           "PAGER=cat\nx",
                           "GIT_EDITOR=true x",
                           "LESSOPEN=|x",
                           "GIT_SSH_COMMAND=x",
                           "GIT_EXTERNAL_DIFF=x",
                           "GIT_CONFIG_COUNT=1",
                           "GIT_CONFIG_GLOBAL=x",
                           "GIT_DIR=x",
                           "GIT_EXEC_PATH=.",
                           "GIT_TRACE=/x",
                           "GIT_SOMETHING_NEW=1",
                           "NODE_OPTIONS=-r ./x",
                           "NODE_OPTIONS=--no-warnings --import=./x",
                           "NODE_PATH=.",
                           "npm_config_script_shell=x",
                           "NPM_CONFIG_NODE_OPTIONS=x",
                           "Npm_Config_script-shell=x",
                           "YARN_YARN_PATH=x",
                           "PYTHONSTARTUP=x",
                           "PYTHONPATH=.",
                           "PYTHONWARNINGS=all::a.b",
                           "PERL5OPT=-Mx",
                           "RUBYOPT=-rx",
                           "JAVA_TOOL_OPTIONS=-Xmx1g -javaagent:x",
                           "RUSTC_WRAPPER=x",
                           "RUSTFLAGS=-C linker=x",
                           "RUSTUP_TOOLCHAIN=/x",
                           "CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=x",
                           "GOFLAGS=-toolexec=x",
                           "CC=./x",
                           "CFLAGS=-O2 -fplugin=x",
                           "LDFLAGS=-Wl,-plugin,x",
                           "MAKEFLAGS=--eval=x",
                           "TAR_OPTIONS=--to-command=x",
                           "RIPGREP_CONFIG_PATH=x",
                           "ASAN_OPTIONS=external_symbolizer_path=./x"}) {
    const std::optional<v1::Refusal> refusal = JudgeText(rules, text);
    ASSERT_TRUE(refusal) << text;
    EXPECT_EQ(refusal->reason(), v1::VARIABLE_NOT_ALLOWED);
    EXPECT_FALSE(JudgeText(RulesFor(refusal->suggestion()), text)) << text;
  }
}

TEST(Assignment, LetsThroughWhatPeopleType) {
  const EnvironmentRules rules = RulesFor("");
  for (const char* text :
       {"NO_COLOR=1",
        "LC_ALL=C",
        "NODE_ENV=test",
        "path=x",
        "i=1",
        "GIT_AUTHOR_NAME=A B",
        "GIT_COMMITTER_DATE=now",
        "GIT_TRACE=1",
        "GIT_CONFIG_GLOBAL=/dev/null",
        "GIT_CONFIG_NOSYSTEM=1",
        "PAGER=cat",
        "GIT_PAGER=",
        "LESS=-FRX",
        "GIT_EDITOR=true",
        "EDITOR=:",
        "IFS=",
        "IFS=,",
        "IFS=\n\t",
        "OPTIND=1",
        "PS4=+ ",
        "ENV=production",
        "CDPATH=",
        "SHELL=/bin/bash",
        "LD_PRELOAD=",
        "NODE_OPTIONS=--max-old-space-size=4096",
        "NODE_OPTIONS=--experimental-vm-modules --no-warnings",
        "NPM_CONFIG_LOGLEVEL=silent",
        "PYTHONUNBUFFERED=1",
        "PYTHONWARNINGS=ignore::DeprecationWarning",
        "PYTHONBREAKPOINT=0",
        "PYTEST_ADDOPTS=-q",
        "RUBYOPT=-W0",
        "RUST_BACKTRACE=1",
        "RUSTFLAGS=-D warnings",
        "RUSTUP_TOOLCHAIN=nightly",
        "GOFLAGS=-mod=vendor",
        "GOTOOLCHAIN=local",
        "CGO_ENABLED=0",
        "JAVA_OPTS=-Xmx2g -Dfile.encoding=UTF-8",
        "CC=clang-19",
        "CXX=g++",
        "CFLAGS=-O2 -g -Wall -std=c11 -DX=1",
        "MAKEFLAGS=-j4",
        "ASAN_OPTIONS=detect_leaks=0:abort_on_error=1",
        "PATH=/usr/bin:/opt/bin"}) {
    EXPECT_FALSE(JudgeText(rules, text)) << text;
  }
}

TEST(Assignment, AnUnknownValueIsNotHarmless) {
  const EnvironmentRules rules = RulesFor("");
  EXPECT_TRUE(rules.JudgeAssignment("PAGER", std::nullopt));
  EXPECT_FALSE(rules.JudgeAssignment("NODE_ENV", std::nullopt));
}

TEST(Assignment, ANameCannotCarryAnother) {
  const EnvironmentRules rules = RulesFor(R"(env { allow_set: "*" })");
  for (const std::string& name :
       {std::string(), std::string("PATH=.:"), std::string("PATH\0x", 6)}) {
    const std::optional<v1::Refusal> refusal = rules.JudgeAssignment(name, "");
    ASSERT_TRUE(refusal);
    EXPECT_THAT(refusal->message(), HasSubstr("not a variable's name"));
  }
}

TEST(Removal, RefusesOnlyWhatARunReliesOn) {
  const EnvironmentRules rules =
      RulesFor(R"(env { set { key: "GIT_CONFIG_GLOBAL" value: "/etc/g" } })");
  for (const char* name : {"PATH", "GIT_CONFIG_GLOBAL", "npm_config_yes"}) {
    EXPECT_TRUE(rules.JudgeRemoval(name)) << name;
  }
  for (const char* name : {"CI", "LD_PRELOAD", "GIT_DIR", "IFS"}) {
    EXPECT_FALSE(rules.JudgeRemoval(name)) << name;
  }
}

// Why an unset PATH is refused.
TEST(Removal, BashWithoutAPathSearchesTheWorkingDirectory) {
  const Scratch scratch;
  scratch.Write("ws/planted", "#!/bin/sh\necho ran\n", 0755);
  EXPECT_EQ(scratch.Shell("unset PATH; planted").out, "ran\n");
}

}  // namespace
}  // namespace bailiff
