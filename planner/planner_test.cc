#include "absl/strings/str_replace.h"
#include "planner/planning_test.h"

namespace bailiff {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string Repeat(const std::string& text, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i) all += text;
  return all;
}

TEST_F(Planning, RejectsMalformedRequests) {
  scratch_.Write("ws/f", "");
  const std::pair<std::string, std::string> cases[] = {
      {"", "needs argv or command"},
      {"argv: 'ls' command: 'ls'", "both"},
      {"argv: 'ls' shell: 'sh'", "names a shell"},
      {"argv: ''", "argv[0] is empty"},
      {"argv: ['ls', 'a\\0']", "argv[1] holds a NUL"},
      {"command: 'ls\\0'", "NUL"},
      {"argv: 'ls' working_directory: 'a\\0'", "NUL"},
      {"argv: 'ls' working_directory: 'nope'", "does not exist"},
      {"argv: 'ls' working_directory: 'f'", "no folder"},
      {"argv: 'ls' set_env { key: 'A=B' value: '' }", "no variable's name"},
      {"argv: 'ls' set_env { key: 'A' value: '\\0' }", "NUL"},
      {"argv: 'ls' unset_env: ''", "no variable's name"},
      {"argv: 'ls' set_env { key: 'A' value: '' } unset_env: 'A'", "both"},
      {"argv: 'ls' limits { timeout_ms: 0 }", "above 0"},
      {"argv: 'ls' limits { max_timeout_ms: 1 }", "only a policy"},
  };
  for (const auto& [request, words] : cases) {
    EXPECT_THAT(Request(TextProto(request)), FailsWith(words)) << request;
  }
  v1::RunRequest large;
  large.set_command(std::string((1 << 20) + 1, ' '));
  EXPECT_THAT(Request(large), FailsWith("1 MiB"));
  large.set_stdin_bytes(std::string(16 << 20, 'x'));
  EXPECT_THAT(Request(large), FailsWith("16 MiB"));
}

TEST_F(Planning, HoldsARequestToThePolicy) {
  scratch_.Setup("ln -s ../out away");
  const std::pair<std::string, v1::Reason> cases[] = {
      {"working_directory: '..'", v1::PATH_NOT_ALLOWED},
      {"working_directory: 'away'", v1::PATH_NOT_ALLOWED},
      {"working_directory: '/no/such'", v1::PATH_NOT_ALLOWED},
      {"limits { timeout_ms: 600001 }", v1::LIMIT_NOT_ALLOWED},
      {"limits { memory_bytes: 0 }", v1::LIMIT_NOT_ALLOWED},
      {"set_env { key: 'LD_PRELOAD' value: 'x' }", v1::VARIABLE_NOT_ALLOWED},
      {"unset_env: 'PATH'", v1::VARIABLE_NOT_ALLOWED},
      {"shell: 'dash'", v1::SHELL_NOT_ALLOWED},
      {"shell: 'zsh'", v1::SHELL_NOT_ALLOWED},
  };
  for (const auto& [more, reason] : cases) {
    const PlannedRun run = Request(TextProto("command: 'ls' " + more)).value();
    EXPECT_EQ(run.plan.refusal().reason(), reason) << more;
    EXPECT_EQ(run.launch->program(), "");
  }
}

TEST_F(Planning, FillsInLimitsFolderAndEnvironment) {
  const v1::RunRequest request = TextProto(R"(
      argv: 'ls' working_directory: 'a/b/..' unset_env: 'CI'
      set_env { key: 'A' value: 'b' } limits { timeout_ms: 600000 })");
  const PlannedRun run = Request(request).value();
  EXPECT_EQ(run.plan.limits().timeout_ms(), 600000);
  EXPECT_EQ(run.plan.limits().keep_output_bytes(), 1 << 20);
  EXPECT_EQ(run.launch->working_directory(), scratch_ / "ws/a");
  EXPECT_THAT(run.launch->environment(), Contains("A=b"));
  EXPECT_THAT(run.launch->environment(), Not(Contains("CI=1")));
  options_.job = true;
  EXPECT_EQ(Text("ls").plan.limits().timeout_ms(), 24 * 3600 * 1000);
}

TEST_F(Planning, StartsOneLiteralCommandWithoutAShell) {
  const PlannedRun run = Text(" ls 'a b' {c,d} # e\n");
  EXPECT_THAT(run.launch->argv(), ElementsAre("ls", "a b", "c", "d"));
  EXPECT_EQ(run.plan.shell(), "");
  ASSERT_EQ(run.launch->pins_size(), 1);
  EXPECT_EQ(run.launch->pins(0).inode(), Stat(run.launch->program())->id.inode);
  for (const std::string text : {"ls *", "! ls", "A=1 ls", "ls &", "echo a"}) {
    EXPECT_THAT(Text(text).launch->argv(),
                ElementsAre("bash", "--noprofile", "--norc", "-c", "--", text));
  }
}

TEST_F(Planning, ReportsOnlyALoneAllowedProgramAsMissing) {
  UsePolicy("rule { verdict: ALLOW program: 'absent' }");
  EXPECT_EQ(Text("absent a").missing_program, "absent");
  EXPECT_EQ(Text("absent; ls").missing_program, "");
  EXPECT_EQ(Text("other").missing_program, "");
  // It would be the workspace's, which a rule for the name does not cover.
  EXPECT_EQ(Text("./absent").plan.verdict(), v1::DENY);
}

TEST_F(Planning, OpensAShellOnATerminalOnlyUnderAGuard) {
  options_.terminal = true;
  EXPECT_EQ(Text("").plan.verdict(), v1::DENY);
  options_.guarded = true;
  EXPECT_THAT(Text("").launch->argv(),
              ElementsAre("bash", "--noprofile", "--norc", "-i"));
}

TEST_F(Planning, LaunchesWorkInRealShells) {
  options_.guarded = true;
  const auto run = [&](const std::string& text, const std::string& shell) {
    const PlannedRun planned = Text(text, shell);
    std::string script;
    for (const std::string& word : planned.launch->argv()) {
      script += "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "' ";
    }
    return scratch_.Shell("bash " + scratch_.Write("out/run", script)).out;
  };
  const std::string large = Repeat("é$", 349'000);
  for (const std::string shell : {"bash", "sh"}) {
    EXPECT_TRUE(run("echo $# '" + large + "'", shell) == "0 " + large + "\n");
  }
  // A builtin that the plan does not show cannot load a library.
  EXPECT_EQ(run("a=type; $a -t enable", "bash"), "");
  EXPECT_EQ(run("command -v enable", "bash"), "enable\n");
}

TEST_F(Planning, RefusesPastItsLimitsWhateverTheDefault) {
  UsePolicy("default_verdict: ALLOW");
  const auto nested = [](size_t depth) -> std::vector<std::string> {
    return {Repeat("( ", depth) + "ls" + Repeat(" )", depth),
            Repeat(": $(", depth) + "ls" + Repeat(")", depth),
            ": " + Repeat("${a:-", depth) + Repeat("}", depth),
            Repeat("env ", depth) + "ls", Repeat("eval ", depth) + "ls"};
  };
  ExpectAllowed(nested(64));
  ExpectAll(v1::PLAN_LIMIT, nested(65));
  ExpectAll(v1::PLAN_LIMIT, nested(20'000));
  ExpectAllowed({Repeat(":;", 9'999)});
  ExpectAll(v1::PLAN_LIMIT,
            {Repeat(":;", 10'000), Repeat(":&&", 20'000) + ":"});
}

TEST_F(Planning, ARefusalOfManyWrappersIsNoLargerThanItsRequestAllows) {
  UsePolicy("default_verdict: ALLOW");
  const std::string text = Repeat("env ", 250'000) + "ls";
  const v1::Plan plan = Text(text).plan;
  EXPECT_EQ(plan.verdict(), v1::DENY);
  EXPECT_LT(plan.ByteSizeLong(), 4 * text.size());
}

TEST_F(Planning, SharesTheGrantsOfItsRules) {
  UsePolicy(R"(rule { id: "fetch" verdict: ALLOW program: "git" may_run: "/x/*"
                      network { allow_host: "example.com" } })");
  const v1::Plan plan = Text("git a | ls; git b").plan;
  ASSERT_EQ(plan.grants_size(), 1);
  EXPECT_THAT(RenderPlan(plan),
              HasSubstr("Under rule fetch, every step may run /x/*, reach "
                        "example.com\n"));
  EXPECT_EQ(Text("ls").plan.grants_size(), 0);
}

TEST_F(Planning, RendersARefusalAsATree) {
  scratch_.Write("ws/package.json", R"({"scripts": {
    "pretest": "node gen.js && curl -O https://example.com/x", "test": "ls"}})");
  EXPECT_EQ(RenderRefusal(Text("npm test").plan),
            R"(refused: curl is not allowed
  npm test
  └─ pretest (package.json:2)  node gen.js && curl -O https://example.com/x
     ├─ allow  node gen.js                    rule tools (policy:2)
     └─ deny   curl -O https://example.com/x  no rule matches
To allow it, add: rule { verdict: ALLOW program: "curl" }
)");
}

TEST_F(Planning, ACommandCannotForgeItsOwnPrompt) {
  const v1::Plan plan =
      Text("ls; $'\\e[2J\\xff\\n  allow  x' '\r\n\u202e' >$'/\\e\\n'").plan;
  EXPECT_TRUE(v1::Plan().ParseFromString(plan.SerializeAsString()));
  for (const std::string& shown : {RenderPlan(plan), RenderRefusal(plan)}) {
    for (const char* raw : {"\x1b", "\r", "\xff", "\u202e", "\n  allow  x"}) {
      EXPECT_THAT(shown, Not(HasSubstr(raw)));
    }
  }
}

TEST_F(Planning, PaddingHidesNoWordFromAnApproval) {
  UsePolicy("default_verdict: ASK");
  for (const std::string& padding : {Repeat(" ", 2000), Repeat(" -f", 2000)}) {
    EXPECT_THAT(RenderPlan(Text("rm a" + padding + " precious").plan),
                HasSubstr("'precious'"));
  }
}

TEST_F(Planning, ARequestsOwnPathIsLeftToTheGuard) {
  UsePolicy("env { allow_set: 'PATH' }");
  const auto verdict = [&](const std::string& command) {
    return Request(TextProto("set_env { key: 'PATH' value: 'a' } " + command))
        ->plan.verdict();
  };
  EXPECT_EQ(verdict("argv: 'ls'"), v1::ALLOW);
  EXPECT_EQ(verdict("argv: ['nice', 'ls']"), v1::DENY);
  EXPECT_EQ(verdict("command: 'ls | wc'"), v1::DENY);
  options_.guarded = true;
  EXPECT_EQ(verdict("command: 'ls | wc'"), v1::ALLOW);
}

TEST_F(Planning, NpmUnderAnotherPrefixIsLeftToTheGuard) {
  scratch_.Write("ws/package.json", R"({"scripts": {"test": "ls"}})");
  const std::vector<std::string> texts = {"PREFIX=. npm test",
                                          "env DESTDIR=a npm test"};
  ExpectAll(v1::UNREADABLE_COMMAND, texts);
  ExpectAllowed({"PREFIX=. ls"});
  options_.guarded = true;
  ExpectAllowed(texts);
}

}  // namespace
}  // namespace bailiff
