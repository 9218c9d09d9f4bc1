#ifndef BAILIFF_PLANNER_SCRIPTS_EXPANDER_TEST_H_
#define BAILIFF_PLANNER_SCRIPTS_EXPANDER_TEST_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/path.h"
#include "planner/scripts/script_expander.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {

struct ExpansionCase {
  // Words with spaces between. In a word, "␣" is a space and "$" makes it
  // dynamic.
  std::string command;
  // As `Describe` writes it.
  std::string expected;
  std::string directory = ".";
};

class ExpanderTest : public testing::Test {
 protected:
  ExpanderTest() { UsePolicy(""); }

  void UsePolicy(const std::string& text) {
    const absl::StatusOr<Policy> policy = Policy::Parse("version: 1 " + text);
    ASSERT_OK(policy);
    ASSERT_OK_AND_ASSIGN(
        scope_, Scope::Create(*policy, scratch_.MakeHost(), scratch_ / "ws"));
  }

  void Write(const std::string& name, const std::string& content) {
    scratch_.Write("ws/" + name, content, 0755);
  }

  // A package.json in which each script's body is its name, after `prefix`.
  void WritePackage(const std::string& folder, const std::string& prefix,
                    const std::string& scripts, const std::string& more = "") {
    std::vector<std::string> entries;
    for (absl::string_view name :
         absl::StrSplit(scripts, ' ', absl::SkipEmpty())) {
      entries.push_back(absl::StrCat("\"", name, "\":\"", prefix, name, "\""));
    }
    Write(folder + "/package.json",
          absl::StrCat("{", more, more.empty() ? "" : ",", "\"scripts\":{",
                       absl::StrJoin(entries, ","), "}}"));
  }

  Expansion ExpandWith(ScriptExpander& expander, const std::string& command,
                       const std::string& directory = ".") {
    std::vector<std::string> words = absl::StrSplit(command, ' ');
    std::vector<Argument> arguments;
    for (std::string& word : words) {
      absl::StrReplaceAll({{"␣", " "}}, &word);
      arguments.push_back({word, absl::StrContains(word, '$')});
    }
    const auto rest = std::span<const Argument>(arguments).subspan(1);
    const Ruling ruling =
        scope_->policy.rules().Judge({.name = words[0], .arguments = rest});
    return expander.Expand(
        {.program = words[0],
         .arguments = rest,
         .directory = CleanPath(scratch_ / ("ws/" + directory)),
         .rules = ruling.granting,
         .inherited = &inherited_,
         .guarded = guarded_});
  }

  Expansion Expand(const std::string& command,
                   const std::string& directory = ".") {
    ScriptExpander expander(*scope_);
    return ExpandWith(expander, command, directory);
  }

  // Each run's text or [words], then each problem's reason, with "; " between.
  static std::string Describe(const Expansion& expansion) {
    std::vector<std::string> parts;
    for (const ScriptRun& run : expansion.runs) {
      std::vector<std::string> words = run.assignments;
      for (const v1::Word& word : run.words) words.push_back(word.text());
      parts.push_back(
          (words.empty() ? "" : "[" + absl::StrJoin(words, "|") + "]") +
          run.text);
    }
    for (const ScriptProblem& problem : expansion.problems) {
      parts.push_back(v1::Reason_Name(problem.refusal.reason()));
    }
    return absl::StrJoin(parts, "; ");
  }

  void ExpectAll(const std::vector<ExpansionCase>& cases) {
    for (const auto& [command, expected, directory] : cases) {
      EXPECT_EQ(Describe(Expand(command, directory)), expected)
          << command << " in " << directory;
    }
  }

  v1::Refusal RefusalOf(const std::string& command) {
    const Expansion expansion = Expand(command);
    return expansion.problems.empty() ? v1::Refusal()
                                      : expansion.problems[0].refusal;
  }

  Scratch scratch_;
  std::shared_ptr<const Scope> scope_;
  Variables inherited_;
  bool guarded_ = true;
};

}  // namespace bailiff

#endif  // BAILIFF_PLANNER_SCRIPTS_EXPANDER_TEST_H_
