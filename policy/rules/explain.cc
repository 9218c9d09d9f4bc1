#include "policy/rules/explain.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/utf8.h"
#include "policy/rules/advice.h"
#include "policy/rules/subcommand.h"

namespace bailiff::matching {
namespace {

constexpr size_t kLongestShown = 200;

// The command's subcommand, if `rule` deals in them and it is plain to see.
absl::string_view SubcommandOf(const Invocation& invocation,
                               const CompiledRule* rule) {
  if (rule == nullptr || rule->settings->subcommand().empty()) return {};
  const size_t at = SubcommandSearch(v1::Rule::default_instance(), invocation)
                        .global_options()
                        .size();
  return at < invocation.arguments.size() &&
                 LooksLikeSubcommand(invocation.arguments[at])
             ? invocation.arguments[at].text
             : absl::string_view();
}

std::string Headline(const Invocation& invocation, absl::string_view subcommand,
                     v1::Verdict verdict) {
  return absl::StrCat(
      Shown(invocation.name), subcommand.empty() ? "" : " ", subcommand,
      verdict == v1::ASK ? " needs approval" : " is not allowed");
}

}  // namespace

std::string Shown(absl::string_view word) {
  if (word.empty()) return "\"\"";
  if (word.size() <= kLongestShown) return EscapeForDisplay(word);
  word = word.substr(0, kLongestShown);
  word.remove_suffix(UnfinishedUtf8Suffix(word));
  return EscapeForDisplay(word) + "...";
}

std::string ProgramPattern(absl::string_view name) {
  std::string pattern(name);
  const bool printable = EscapeForDisplay(name) == name;
  for (char& c : pattern) {
    if (c == '*' || c == ' ' || (!printable && !absl::ascii_isgraph(c)))
      c = '?';
  }
  return pattern;
}

std::string DescribeObstacle(const v1::Rule& rule, const Outcome& outcome) {
  const std::string word = Shown(outcome.word);
  switch (outcome.obstacle) {
    case Obstacle::kNone:
      return "is only for programs in the workspace";
    case Obstacle::kPath:
      return "is for a program at another path";
    case Obstacle::kSubcommand:
      return "is for other subcommands";
    case Obstacle::kUnknownOption:
      return absl::StrCat("cannot find the subcommand past ", word,
                          ", which is no known global_flag");
    case Obstacle::kMissingFlag:
      return absl::StrCat("requires ",
                          Shown(absl::StrJoin(rule.require_flag(), " or ")));
    case Obstacle::kArgumentList:
      return "does not accept these arguments";
    case Obstacle::kArgument:
      return absl::StrCat("does not accept the argument ", word);
    case Obstacle::kDynamicWord:
      return absl::StrCat("depends on ", word,
                          ", which is known only at run time");
    case Obstacle::kForbiddenFlag:
      return absl::StrCat("forbids ", word);
    case Obstacle::kWritableProgram:
      break;
  }
  return "does not trust a program that commands can write";
}

void ExplainMatch(const Invocation& invocation, Ruling& ruling) {
  const CompiledRule& rule = *ruling.rule;
  ruling.reason = v1::MATCHED_RULE;
  ruling.message =
      Headline(invocation, SubcommandOf(invocation, &rule), ruling.verdict);
  if (!rule.settings->reason().empty()) {
    absl::StrAppend(&ruling.message, ": ",
                    EscapeForDisplay(rule.settings->reason()));
  }
  // No line that could be added would outweigh the rule, so say where it is.
  absl::StrAppend(&ruling.message, " (rule ", Shown(rule.name), ", ",
                  Shown(rule.origin), ")");
}

void ExplainNoMatch(const Invocation& invocation, const NearMiss& nearest,
                    Ruling& ruling) {
  const absl::string_view subcommand = SubcommandOf(invocation, nearest.rule);
  ruling.reason = v1::NO_MATCHING_RULE;
  ruling.message = Headline(invocation, subcommand, ruling.verdict);
  if (nearest.outcome.obstacle > Obstacle::kSubcommand) {
    absl::StrAppend(&ruling.message, ": rule ", Shown(nearest.rule->name), " (",
                    Shown(nearest.rule->origin), ") ",
                    DescribeObstacle(*nearest.rule->settings, nearest.outcome));
    if (const std::string& reason = nearest.rule->settings->reason();
        !reason.empty()) {
      absl::StrAppend(&ruling.message, " (", EscapeForDisplay(reason), ")");
    }
  }
  const Obstacle obstacle = nearest.outcome.obstacle;
  ruling.suggestion = RuleToAllow(
      invocation,
      {.names_subcommands = nearest.rule != nullptr &&
                            !nearest.rule->settings->subcommand().empty(),
       .limits_arguments = obstacle > Obstacle::kSubcommand &&
                           obstacle != Obstacle::kWritableProgram});
}

}  // namespace bailiff::matching
