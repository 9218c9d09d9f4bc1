#include "absl/strings/str_format.h"
#include "planner/planning_test.h"

namespace bailiff {
namespace {

TEST_F(Planning, FindsTheCommandInAWrapper) {
  const std::pair<std::string, std::string> cases[] = {
      {"timeout -k1 --sig TERM -v 5 wc -l", "wc,-l"},
      {"env -u A --chdir=a -- B=1 wc", "wc"},
      {"env -S'A=1 wc -l' f", "wc,-l,f"},
      {"nice -10 wc", "wc"},
      {"nice -n -5 wc", "wc"},
      {"nohup wc", "wc"},
      {"\\time -f %e wc", "wc"},
      {"stdbuf -oL -e 0 wc", "wc"},
      {"setsid -fw wc", "wc"},
      {"xargs -0rn 1 wc", "wc,<...>"},
      {"xargs", "echo,<...>"},
      {"xargs -I @ wc a@ b", "wc,<a@>,b"},
      {"xargs -i -n2 wc {}", "wc,<{}>,<...>"},
      {"flock -n f -c wc", "sh,-c,--,wc | wc"},
      {"watch -n1 'ls;' wc", "sh,-c,--,ls; wc | ls | wc"},
      {"find -name -exec -o -exec wc + {} + -ok ls {} \\;",
       "wc,+,<{}> | ls,<{}>"},
      {"bash -eo pipefail -c -- wc name", "wc"},
      {"sh +e -xc wc", "wc"},
  };
  for (const auto& [text, inner] : cases) {
    const std::string programs = Programs(text);
    EXPECT_EQ(programs.substr(programs.find(" | ") + 3), inner) << text;
  }
  ExpectAllowed(
      {"env", "timeout --help touch", "sh script.sh", "bash --version"});
  ExpectAll(v1::UNREADABLE_COMMAND, {"timeout --new 1 ls", "env -S '\"ls\"'"});
}

TEST_F(Planning, KnowsAWrapperUnderAnotherName) {
  scratch_.Setup("ln -s /usr/bin/timeout other");
  EXPECT_EQ(Programs("./other 1 wc"), "./other,1,wc | wc");
}

TEST_F(Planning, APolicyAddsWrappers) {
  const std::string rule = "rule { verdict: ALLOW program: 'tool' }";
  UsePolicy(rule);
  ExpectAllowed({"tool run touch x"});
  UsePolicy(rule + R"(wrapper { program: "tool" subcommand: "run" flag: "-q"
      value_flag: "--with" directory_flag: "-C" assignments: true })");
  ExpectAll(v1::NO_MATCHING_RULE,
            {"tool run touch x", "tool -q run --with ls touch"});
  ExpectAll(v1::VARIABLE_NOT_ALLOWED, {"tool run PATH=. ls"});
  ExpectAll(v1::PATH_NOT_ALLOWED, {"tool run -C a sh -c ': >locked'"});
  ExpectAllowed({"tool add touch", "tool run --with touch ls"});
}

TEST_F(Planning, PlansScriptBodiesAndTheirShells) {
  scratch_.Write(
      "ws/package.json",
      R"({"scripts": {"pretest": "ls", "test": "cd a && npm run b"}})");
  scratch_.Write("ws/a/package.json", R"({"scripts": {"b": "wc f"}})");
  EXPECT_EQ(Programs("npm test"), "npm,test | ls | npm,run,b | wc,f");
  const PlannedRun run = Text("npm test");
  ASSERT_EQ(run.launch->shells_size(), 3);
  EXPECT_EQ(run.launch->shells(2).text(), "wc f");
  options_.guarded = true;
  ExpectAll(v1::UNREADABLE_COMMAND, {"env -i npm test"});
}

TEST_F(Planning, DoesNotTrustWhatAPackageBrings) {
  scratch_.Write("ws/package.json", R"({"scripts": {"test": "ls"}})");
  ExpectAllowed({"npm test"});
  for (const std::string name : {"ls", "sh"}) {
    scratch_.Write("ws/node_modules/.bin/" + name, "", 0755);
    EXPECT_EQ(Text("npm test").plan.verdict(), v1::DENY) << name;
    scratch_.Setup("rm -r node_modules");
  }
}

TEST_F(Planning, PlansADiamondOnceAndRefusesACycle) {
  UsePolicy("default_verdict: ALLOW");
  std::string scripts = R"("x": "npm run y", "y": "npm run x", "s40": "ls")";
  std::string functions = "f40() { ls; }";
  for (int i = 0; i < 40; ++i) {
    scripts += absl::StrFormat(R"(, "s%d": "npm run s%d && npm run s%d")", i,
                               i + 1, i + 1);
    functions += absl::StrFormat("\nf%d() { f%d; f%d; }", i, i + 1, i + 1);
  }
  scratch_.Write("ws/package.json", "{\"scripts\": {" + scripts + "}}");
  for (const std::string& text :
       {std::string("npm run s0"), functions + "\nf0"}) {
    const v1::Plan plan = Text(text).plan;
    EXPECT_EQ(plan.verdict(), v1::ALLOW);
    EXPECT_LT(plan.steps_size(), 200);
  }
  ExpectAll(v1::PLAN_LIMIT, {"npm run x"});
}

}  // namespace
}  // namespace bailiff
