// Holds the indexed rule set to a naive reading of the rules, on generated
// policies and commands.

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "policy/rules/test_rules.h"
#include "re2/re2.h"
#include "tests/support/matchers.h"

namespace bailiff {
namespace {

using Words = std::vector<std::string>;
using WordSet = std::set<std::string>;

// The naive matcher parses no flags. It has each one's spellings written out.
struct Spellings {
  WordSet plain;
  WordSet possible;
};

Spellings SpellingsOf(const std::string& flag) {
  if (flag == "-o") return {{"-o"}, {"-o", "-ro"}};
  return {{"--force", "--force=1"}, {"--force", "--force=1", "--for"}};
}

bool NaiveHasFlag(const std::string& flag, const Words& words, bool loose) {
  const Spellings spellings = SpellingsOf(flag);
  const auto end = loose ? words.end() : std::ranges::find(words, "--");
  return std::any_of(words.begin(), end, [&](const std::string& word) {
    return (loose ? spellings.possible : spellings.plain).contains(word);
  });
}

bool NaiveAllMatch(const v1::Rule& rule, const Words& words) {
  return rule.args_match().empty() ||
         std::ranges::all_of(words, [&](const std::string& word) {
           return RE2::FullMatch(word, rule.args_match());
         });
}

bool NaiveSubcommand(const v1::Rule& rule, const std::string& wanted, bool git,
                     Words words) {
  const bool allows = rule.verdict() == v1::ALLOW;
  Words global;
  const auto take = [&] {
    global.push_back(words[0]);
    words.erase(words.begin());
  };
  while (git && !words.empty() && (words[0] == "-P" || words[0] == "-C")) {
    const bool has_value = words[0] == "-C" && words.size() > 1;
    if (has_value && words[1][0] == '-') break;
    take();
    if (has_value) take();
  }
  if (allows && !NaiveAllMatch(rule, global)) return false;
  for (const absl::string_view word : absl::StrSplit(wanted, ' ')) {
    if (words.empty()) return false;
    if (words[0][0] == '-') {
      return !allows && std::ranges::count(words, word) != 0;
    }
    if (words[0] != word) return false;
    take();
  }
  return NaiveAllMatch(rule, words);
}

bool NaiveMatch(const v1::Rule& rule, const Words& command) {
  const bool allows = rule.verdict() == v1::ALLOW;
  const std::string name(BaseName(command[0]));
  const Words words(command.begin() + 1, command.end());
  if (fnmatch(rule.program(0).c_str(), name.c_str(), 0) != 0) return false;
  if (allows && name != command[0] && !rule.in_workspace()) return false;
  for (const std::string& flag : rule.forbid_flag()) {
    if (NaiveHasFlag(flag, words, allows)) return false;
  }
  for (const std::string& flag : rule.require_flag()) {
    if (!NaiveHasFlag(flag, words, !allows)) return false;
  }
  if (rule.subcommand().empty()) return NaiveAllMatch(rule, words);
  return std::ranges::any_of(rule.subcommand(), [&](const std::string& wanted) {
    return NaiveSubcommand(rule, wanted, name == "git", words);
  });
}

v1::Verdict NaiveVerdict(const v1::Policy& policy, const Words& command) {
  v1::Verdict verdict = v1::VERDICT_UNSPECIFIED;
  for (const v1::Rule& rule : policy.rule()) {
    if (NaiveMatch(rule, command)) verdict = std::max(verdict, rule.verdict());
  }
  return verdict == v1::VERDICT_UNSPECIFIED ? policy.default_verdict()
                                            : verdict;
}

class GeneratedRules : public testing::Test {
 protected:
  bool OneIn(unsigned count) { return random_() % count == 0; }
  std::string Pick(const Words& words) {
    return words[random_() % words.size()];
  }
  v1::Verdict AnyVerdict() {
    return OneIn(2) ? v1::ALLOW : OneIn(2) ? v1::ASK : v1::DENY;
  }

  v1::Policy AnyPolicy() {
    v1::Policy policy;
    policy.set_default_verdict(AnyVerdict());
    do {
      v1::Rule& rule = *policy.add_rule();
      rule.set_verdict(AnyVerdict());
      rule.add_program(Pick({"git", "git", "tool", "*", "t*l"}));
      while (OneIn(2)) rule.add_subcommand(Pick({"log", "push", "log push"}));
      while (OneIn(3)) rule.add_forbid_flag(Pick({"-o", "--force"}));
      if (OneIn(5)) rule.add_require_flag(Pick({"-o", "--force"}));
      if (OneIn(5)) rule.set_args_match(Pick({"[a-z]+", "-.*|f"}));
      rule.set_in_workspace(OneIn(3));
    } while (!OneIn(4));
    return policy;
  }

  Words AnyArguments() {
    Words words;
    while (!OneIn(3)) {
      words.push_back(Pick({"log", "log", "push", "push", "f", "-C", "-P", "-o",
                            "-ro", "--force", "--force=1", "--for", "--"}));
    }
    return words;
  }

  Words AnyCommand() {
    Words words = AnyArguments();
    words.insert(words.begin(), Pick({"git", "git", "tool", "./git", "ls"}));
    return words;
  }

  std::mt19937 random_{2026};
};

TEST_F(GeneratedRules, AgreeWithANaiveMatcherInAnyOrder) {
  std::map<v1::Verdict, int> decided_by_rule;
  for (int round = 0; round < 600; ++round) {
    const v1::Policy policy = AnyPolicy();
    v1::Policy shuffled = policy;
    std::shuffle(shuffled.mutable_rule()->pointer_begin(),
                 shuffled.mutable_rule()->pointer_end(), random_);
    const RuleSet rules = RulesOf(shuffled);
    for (int i = 0; i < 40; ++i) {
      const Words command = AnyCommand();
      const Ruling ruling = JudgeWords(rules, command, OneIn(2));
      ASSERT_EQ(ruling.verdict, NaiveVerdict(policy, command))
          << absl::StrJoin(command, " ") << "\n"
          << policy.DebugString();
      if (ruling.rule != nullptr) ++decided_by_rule[ruling.verdict];
    }
  }
  for (const v1::Verdict verdict : {v1::ALLOW, v1::ASK, v1::DENY}) {
    EXPECT_GT(decided_by_rule[verdict], 1000);
  }
}

// Without a guard, ALLOW must hold whatever the word becomes. With one, the
// plan must refuse nothing that the guard could allow.
TEST_F(GeneratedRules, BracketWhatADynamicWordBecomes) {
  for (int round = 0; round < 600; ++round) {
    const v1::Policy policy = AnyPolicy();
    const RuleSet rules = RulesOf(policy);
    for (int i = 0; i < 40; ++i) {
      Words planned = AnyCommand();
      Words real = planned;
      const size_t at = 1 + random_() % planned.size();
      const Words value = AnyArguments();
      planned.insert(planned.begin() + at, "$X");
      real.insert(real.begin() + at, value.begin(), value.end());
      const v1::Verdict truth = JudgeWords(rules, real).verdict;
      const bool trusted = JudgeWords(rules, planned).verdict == v1::ALLOW;
      ASSERT_TRUE((!trusted || truth == v1::ALLOW) &&
                  JudgeWords(rules, planned, true).verdict <= truth)
          << absl::StrJoin(planned, " ") << " as " << absl::StrJoin(real, " ")
          << "\n"
          << policy.DebugString();
    }
  }
}

}  // namespace
}  // namespace bailiff
