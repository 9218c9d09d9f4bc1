#include "policy/rules/rule_set.h"

#include <fnmatch.h>

#include <random>
#include <thread>

#include "policy/glob/glob.h"
#include "policy/rules/test_rules.h"
#include "tests/support/matchers.h"

namespace bailiff {
namespace {

using testing::HasSubstr;
using Commands = std::vector<absl::string_view>;

// Tries the conditions in an ALLOW rule and in a DENY rule. Only the second may
// match the `doubtful` commands.
void ExpectConditions(absl::string_view conditions, const Commands& matching,
                      const Commands& doubtful, const Commands& other) {
  const v1::Policy allowing =
      TextProto(absl::StrCat("rule { verdict: ALLOW ", conditions, " }"));
  const v1::Policy denying = TextProto(absl::StrCat(
      "default_verdict: ALLOW rule { verdict: DENY ", conditions, " }"));
  const RuleSet allow = RulesOf(allowing);
  const RuleSet deny = RulesOf(denying);
  const auto expect = [&](const Commands& commands, bool allowed, bool denied) {
    for (const absl::string_view command : commands) {
      EXPECT_EQ(JudgeText(allow, command).verdict == v1::ALLOW, allowed)
          << command;
      EXPECT_EQ(JudgeText(deny, command).verdict == v1::DENY, denied)
          << command;
    }
  };
  expect(matching, true, true);
  expect(doubtful, false, true);
  expect(other, false, false);
}

TEST(Conditions, Programs) {
  ExpectConditions(R"(program: ["wc", "python3.*", "g?c"])",
                   {"wc -l", "/usr/bin/wc", "python3.12", "gcc"}, {"./wc"},
                   {"wcx", "WC", "python3", "gc"});
  ExpectConditions(R"(program: "wc" in_workspace: true)", {"wc", "./wc"}, {},
                   {"./ls"});
  ExpectConditions(R"(program: "*" only_in_workspace: true)", {"build/app"}, {},
                   {"ls", "/bin/ls"});
}

TEST(Conditions, SubcommandsPastGlobalOptions) {
  ExpectConditions(
      R"(program: "git" subcommand: "push")",
      {"git push", "git -C sub push -f", "git --git-dir=x -c a=b -P push",
       "git -C log push", "git --work-tree . push $X"},
      {"git --new push", "git --new value push", "git -C -P push", "git $X",
       "git -C $DIR push", "git --new $X", "git -- push"},
      {"git", "git log push", "git -C push log", "git -C", "git --version",
       "git --new log", "git pushx", "git pus", "git log $X"});
  ExpectConditions(R"(program: "cargo" subcommand: "build")",
                   {"cargo +nightly --offline b", "cargo -Z x build"}, {},
                   {"cargo bench", "cargo --config build test"});
}

TEST(Conditions, NpmSpellings) {
  ExpectConditions(R"(program: "npm" subcommand: ["publish", "install-test"])",
                   {"npm -w app publish", "npm it"},
                   {"npm pub", "npm installTest", "npm --silent true publish",
                    "npm --tag next pu"},
                   {"npm install", "npm i", "npm run publish", "npm pack"});
}

TEST(Conditions, SubcommandsOfSeveralWords) {
  ExpectConditions(R"(program: "git" subcommand: "remote add")",
                   {"git -C x remote add a b"},
                   {"git remote -v add a b", "git remote $X"},
                   {"git remote", "git remote -v", "git add", "git remote rm"});
  ExpectConditions(R"(program: "python3" subcommand: "-m pip")",
                   {"python3 -m pip list", "python3 -B -m pip"},
                   {"python3 -mpip", "python3 -Bm pip"},
                   {"python3 -m venv pip", "python3 x.py -m pip"});
}

TEST(Conditions, ARuleCanDeclareGlobalFlags) {
  ExpectConditions(
      R"(program: "tool" subcommand: "db up" global_flag: ["-v", "--env="])",
      {"tool -v --env prod db up", "tool db --env=prod up"}, {"tool -q db up"},
      {"tool --env db up"});
}

TEST(Conditions, ForbiddenFlags) {
  ExpectConditions(
      R"(program: "x" forbid_flag: ["-o", "--output", "-exec"])",
      {"x", "x -rn o", "x --outputs", "x --output-format=a", "x -", "x --",
       "x -executable", "x -e", "x -I/opt", "x -m '- one thing'", "x --only"},
      {"x -ro f", "x -ofile", "x --out f", "x --o=f", "x -- -o", "x --exec=a",
       "x -exec:a", "x --output=false", "x $X", "x $X -o"},
      {"x -o f", "x f --output f", "x --output=a", "x -exec a", "x -o $X"});
  ExpectConditions(
      R"(program: "git" subcommand: "grep" forbid_global_flag: "-c")",
      {"git grep -c x", "git -C sub grep x"}, {}, {"git -c a=b grep x"});
}

TEST(Conditions, RequiredFlags) {
  ExpectConditions(R"(program: "x" require_flag: ["-f", "--force"])",
                   {"x -f", "x a --force", "x -f $X"},
                   {"x -uf", "x --forc", "x -- -f", "x --force=no", "x $X"},
                   {"x", "x -u f", "x --force-with-lease"});
}

TEST(Conditions, PatternsForEachArgument) {
  ExpectConditions(R"(program: "cat" args_match: ".*\\.txt")",
                   {"cat", "cat a.txt 'b c.txt'"},
                   {"cat $X", "cat 'a\nb.txt'", "cat \xFF.txt"},
                   {"cat a.txt b", "cat a.txt.bak", "cat b $X"});
  ExpectConditions(R"(program: "git" subcommand: "log" args_match: "-\\d")",
                   {"git log -3"}, {"git -c a=b log -3"}, {"git log -p"});
}

TEST(Conditions, PatternsForAllArguments) {
  ExpectConditions(
      R"(program: "git" subcommand: "push" argv_match: "origin [^ ]+")",
      {"git push origin main", "git -C sub push origin 'a b'"},
      {"git push origin $X"},
      {"git push 'origin main'", "git push origin a b", "git push"});
}

TEST(RuleSet, TheStrictestMatchDecidesAndAllGrant) {
  const v1::Policy policy = TextProto(R"(
    rule { id: "any" verdict: ALLOW program: ["git", "g*"] }
    rule { id: "force" verdict: DENY program: "git" require_flag: "-f" }
    rule { id: "push" verdict: ASK program: "git" subcommand: "push" })");
  const RuleSet rules = RulesOf(policy);
  const Ruling allowed = JudgeText(rules, "git log");
  EXPECT_EQ(allowed.rule->name, "any");
  EXPECT_EQ(allowed.granting.size(), 1);
  EXPECT_EQ(allowed.message, "");
  const Ruling asked = JudgeText(rules, "git push");
  EXPECT_EQ(asked.verdict, v1::ASK);
  EXPECT_EQ(asked.reason, v1::MATCHED_RULE);
  EXPECT_EQ(asked.granting.size(), 2);
  EXPECT_EQ(JudgeText(rules, "git push -f").rule->name, "force");
}

TEST(RuleSet, OnlyDenyAndAskMatchTheRealName) {
  const v1::Policy policy = TextProto(R"(
    rule { verdict: ALLOW program: ["safe", "busybox"] }
    rule { verdict: DENY program: "rm" }
    rule { verdict: ASK program: "cur*" })");
  const RuleSet rules = RulesOf(policy);
  EXPECT_EQ(rules.Judge({.name = "safe", .real_name = "x"}).verdict, v1::ALLOW);
  EXPECT_EQ(rules.Judge({.name = "safe", .real_name = "rm"}).verdict, v1::DENY);
  EXPECT_EQ(rules.Judge({.name = "safe", .real_name = "curl"}).verdict,
            v1::ASK);
  EXPECT_EQ(rules.Judge({.name = "nc", .real_name = "busybox"}).reason,
            v1::NO_MATCHING_RULE);
}

TEST(RuleSet, LeavesScriptsToTheExpander) {
  const v1::Policy policy = TextProto(R"(
    rule { verdict: ALLOW program: "npm" script: "t*" }
    rule { verdict: DENY program: "npm" script: "teardown" })");
  EXPECT_EQ(JudgeText(RulesOf(policy), "npm run build").verdict, v1::ALLOW);
}

TEST(RuleSet, TheGuardSettlesDynamicWords) {
  const v1::Policy policy = TextProto(R"(
    rule { verdict: ALLOW program: "sort" forbid_flag: "-o" }
    rule { verdict: ALLOW program: "git" }
    rule { verdict: DENY program: "git" subcommand: "push" }
    rule { verdict: ASK program: ["git", "npm"] subcommand: "publish" })");
  const RuleSet rules = RulesOf(policy);
  const struct {
    absl::string_view command;
    v1::Verdict guarded, unguarded;
  } cases[] = {
      {"sort $X", v1::ALLOW, v1::DENY},    {"sort $X -o f", v1::DENY, v1::DENY},
      {"git $X", v1::ALLOW, v1::DENY},     {"git log $X", v1::ALLOW, v1::ALLOW},
      {"git push $X", v1::DENY, v1::DENY}, {"npm $X", v1::ASK, v1::ASK},
  };
  for (const auto& [command, guarded, unguarded] : cases) {
    EXPECT_EQ(JudgeText(rules, command, true).verdict, guarded) << command;
    EXPECT_EQ(JudgeText(rules, command, false).verdict, unguarded) << command;
  }
  // Nobody was asked about the ASK rule, so the run lacks its grants.
  EXPECT_EQ(JudgeText(rules, "git $X", true).granting.size(), 1);
}

TEST(RuleSet, BoundsOnArgumentsHoldOverAnyRule) {
  const v1::Policy policy = TextProto(R"(
    rule { verdict: ALLOW program: "x" }
    arguments { max_count: 2 max_bytes: 4 forbid_options: true
                forbid_newlines: true })");
  const RuleSet rules = RulesOf(policy);
  EXPECT_EQ(JudgeText(rules, "x abcd a-b").verdict, v1::ALLOW);
  EXPECT_EQ(JudgeText(rules, "x a b $X", true).verdict, v1::ALLOW);
  for (const auto& [command, suggestion] :
       {std::pair{"x a b c", "max_count: 3"},
        {"x abcde", "max_bytes: 5"},
        {"x -a", "forbid_options: false"},
        {"x 'a\rb'", "forbid_newlines: false"},
        {"x $X", ""}}) {
    const Ruling ruling = JudgeText(rules, command);
    EXPECT_EQ(ruling.verdict, v1::DENY) << command;
    EXPECT_EQ(ruling.reason, v1::ARGUMENT_NOT_ALLOWED);
    EXPECT_THAT(ruling.suggestion, HasSubstr(suggestion));
  }
}

TEST(RuleSet, RefusalsSayWhy) {
  const v1::Policy policy = TextProto(R"(
    rule { verdict: ALLOW program: "git" subcommand: "status" }
    rule { id: "log" verdict: ALLOW program: "git" subcommand: "log"
           forbid_flag: "--output" reason: "reads" }
    rule { verdict: DENY program: "touch" reason: "no new files" })");
  const RuleSet rules = RulesOf(policy);
  for (const auto& [command, message] : {
           std::pair{"curl -O x", "curl is not allowed"},
           {"git -C x push", "git push is not allowed"},
           {"git log --out=x",
            "git log is not allowed: rule log (test:2) forbids --out=x "
            "(reads)"},
           {"git --new log",
            "git is not allowed: rule log (test:2) cannot find the subcommand "
            "past --new, which is no known global_flag (reads)"},
           {"./git status",
            "git status is not allowed: rule git (test:1) does not trust a "
            "program that commands can write"},
           {"touch f",
            "touch is not allowed: no new files (rule touch, test:3)"},
           {"a\x1b[2J", "a\\x1b[2J is not allowed"},
       }) {
    EXPECT_EQ(JudgeText(rules, command).message, message);
  }
  EXPECT_EQ(JudgeText(rules, "curl x").suggestion,
            R"(rule { verdict: ALLOW program: "curl" })");
}

TEST(RuleSet, KnowsWhetherWritableProgramsCanStart) {
  for (const auto& [text, expected] : {
           std::pair{R"(rule { verdict: ALLOW program: "*" })", false},
           {R"(rule { verdict: DENY program: "x" in_workspace: true })", false},
           {R"(rule { verdict: ALLOW program: "x" in_workspace: true })", true},
           {R"(rule { verdict: ASK program: "x" })", true},
           {"default_verdict: ASK", true},
       }) {
    const v1::Policy policy = TextProto(text);
    EXPECT_EQ(RulesOf(policy).MayAllowWritablePrograms(), expected) << text;
  }
}

TEST(RuleSet, ThreadsShareAPatternFromItsFirstUse) {
  const v1::Policy policy =
      TextProto(R"(rule { verdict: ALLOW program: "x" args_match: "a+" })");
  const RuleSet rules = RulesOf(policy);
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      EXPECT_EQ(JudgeText(rules, "x aa").verdict, v1::ALLOW);
      EXPECT_EQ(JudgeText(rules, "x ab").verdict, v1::DENY);
    });
  }
}

TEST(Glob, AgreesWithTheSystem) {
  std::mt19937 random(1);
  const auto text = [&](absl::string_view letters) {
    std::string made(random() % 7, ' ');
    for (char& c : made) c = letters[random() % letters.size()];
    return made;
  };
  for (int i = 0; i < 20000; ++i) {
    const std::string pattern = text("ab*?");
    const std::string name = text("ab*");
    ASSERT_EQ(GlobMatches(pattern, name),
              fnmatch(pattern.c_str(), name.c_str(), 0) == 0)
        << pattern << " " << name;
  }
}

}  // namespace
}  // namespace bailiff
