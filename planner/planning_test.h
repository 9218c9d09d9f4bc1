#ifndef BAILIFF_PLANNER_PLANNING_TEST_H_
#define BAILIFF_PLANNER_PLANNING_TEST_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "bailiff/plan.h"
#include "policy/scope/scope.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {

// Plans in a real workspace. `touch` has no rule, and "a/locked" is protected.
class Planning : public testing::Test {
 protected:
  void SetUp() override {
    scratch_.Setup("mkdir -p a/b");
    UsePolicy("");
  }

  void UsePolicy(const std::string& more) {
    const std::string policy = R"(version: 1 files { protect: "a/locked" }
      rule { id: "tools" verdict: ALLOW program: [
        "ls", "cat", "wc", "grep", "git", "node", "npm", "echo", "sh", "bash",
        "env", "timeout", "nice", "nohup", "time", "stdbuf", "setsid", "xargs",
        "find", "flock", "watch", "eval", "trap", "command", "builtin", "exec",
        "declare", "readonly", "let", "getopts", "mapfile", "shopt", "alias",
        "hash", "enable", "pushd", "popd"] }
    )" + more;
    scope_ = Scope::Create(Policy::Parse(policy).value(), scratch_.MakeHost(),
                           scratch_ / "ws")
                 .value();
  }

  absl::StatusOr<PlannedRun> Request(const v1::RunRequest& request) const {
    return PlanRequest(*scope_, request, options_);
  }

  PlannedRun Text(const std::string& text,
                  const std::string& shell = "") const {
    v1::RunRequest request;
    request.set_command(text);
    request.set_shell(shell);
    return Request(request).value();
  }

  // Each program's words, with the dynamic ones in angle brackets.
  std::string Programs(const std::string& text,
                       const std::string& shell = "") const {
    std::vector<std::string> programs;
    const v1::Plan plan = Text(text, shell).plan;
    for (const v1::Step& step : plan.steps()) {
      if (step.kind() != v1::Step::PROGRAM) continue;
      programs.push_back(absl::StrJoin(
          step.words(), ",", [](std::string* out, const v1::Word& word) {
            *out += word.dynamic() ? "<" + word.text() + ">" : word.text();
          }));
    }
    return absl::StrJoin(programs, " | ");
  }

  // REASON_UNSPECIFIED stands for ALLOW.
  void ExpectAll(v1::Reason reason, const std::vector<std::string>& texts,
                 const std::string& shell = "") const {
    for (const std::string& text : texts) {
      const v1::Plan plan = Text(text, shell).plan;
      EXPECT_EQ(v1::Reason_Name(plan.refusal().reason()),
                v1::Reason_Name(reason))
          << RenderPlan(plan).substr(0, 2000);
      EXPECT_EQ(plan.verdict() == v1::ALLOW, reason == v1::REASON_UNSPECIFIED);
    }
  }

  void ExpectAllowed(const std::vector<std::string>& texts,
                     const std::string& shell = "") const {
    ExpectAll(v1::REASON_UNSPECIFIED, texts, shell);
  }

  const Scratch scratch_;
  std::shared_ptr<const Scope> scope_;
  PlanOptions options_;
};

}  // namespace bailiff

#endif  // BAILIFF_PLANNER_PLANNING_TEST_H_
