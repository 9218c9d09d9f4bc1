#include "policy/rules/matcher.h"

#include <algorithm>
#include <iterator>
#include <string>

#include "absl/strings/match.h"
#include "base/path.h"
#include "policy/rules/flags.h"
#include "policy/rules/subcommand.h"

namespace bailiff::matching {
namespace {

using Flags = google::protobuf::RepeatedPtrField<std::string>;

// Whether one of `flags` is among the arguments. The loose reading goes on past
// "--", which may be an option's value, and means nothing to some programs.
Outcome FindFlag(const Flags& flags, std::span<const Argument> arguments,
                 bool loose) {
  Outcome outcome = Miss(Obstacle::kMissingFlag);
  for (const Argument& argument : arguments) {
    if (argument.dynamic) {
      outcome = DependsOn(argument.text);
      if (!loose) break;
    } else if (IsOption(argument.text)) {
      for (const std::string& flag : flags) {
        if (loose ? MayBeFlag(argument.text, flag)
                  : IsPlainlyFlag(argument.text, flag)) {
          return {.word = argument.text};
        }
      }
      if (!loose && argument.text == "--") break;
    }
  }
  return outcome;
}

Outcome LacksFlags(const Flags& flags, std::span<const Argument> arguments,
                   bool loose) {
  if (flags.empty()) return {};
  const Outcome found = FindFlag(flags, arguments, loose);
  if (found.fit == Fit::kYes) return Miss(Obstacle::kForbiddenFlag, found.word);
  return found.fit == Fit::kNo ? Outcome{} : found;
}

Outcome MatchPath(const v1::Rule& rule, const Invocation& invocation) {
  if (rule.path().empty()) return {};
  const absl::string_view real = invocation.real_path;
  if (real.empty()) return DependsOn(invocation.name);
  const auto is_it = [&](const std::string& written) {
    const std::string path = CleanPath(
        JoinPath(invocation.workspace, PathFromUser(written).value_or("")));
    return invocation.folded ? absl::EqualsIgnoreCase(path, real)
                             : path == real;
  };
  return std::ranges::any_of(rule.path(), is_it) ? Outcome{}
                                                 : Miss(Obstacle::kPath);
}

}  // namespace

Outcome Matcher::Match(const Invocation& invocation) const {
  if (rule_->only_in_workspace() && !invocation.writable) {
    return Miss(Obstacle::kNone);
  }
  const Outcome place = MatchPath(*rule_, invocation);
  if (place.fit == Fit::kNo) return place;
  Outcome outcome = Both(place, MatchSubcommands(invocation));
  if (outcome.obstacle == Obstacle::kSubcommand) return outcome;
  outcome = Both(MatchFlags(invocation.arguments), outcome);
  if (allows() && invocation.writable && !rule_->in_workspace() &&
      !rule_->only_in_workspace()) {
    return Both(outcome, Miss(Obstacle::kWritableProgram));
  }
  return outcome;
}

Outcome Matcher::MatchSubcommands(const Invocation& invocation) const {
  if (rule_->subcommand().empty()) {
    return Both(MatchEach(invocation.arguments),
                MatchList(invocation.arguments));
  }
  const SubcommandSearch search(*rule_, invocation);
  Outcome best = Miss(Obstacle::kSubcommand);
  for (const std::string& wanted : rule_->subcommand()) {
    auto [outcome, located, rest] = search.Find(wanted);
    if (located) outcome = Both(MatchEach(rest), MatchList(rest));
    best = Either(best, outcome);
    if (best.fit == Fit::kYes) break;
  }
  if (best.fit == Fit::kNo) return best;
  const Arguments global = search.global_options();
  best = Both(LacksFlags(rule_->forbid_global_flag(), global, allows()), best);
  // A global option must not be a way out of a DENY rule.
  return allows() ? Both(best, MatchEach(global)) : best;
}

Outcome Matcher::MatchFlags(Arguments arguments) const {
  const Outcome outcome = LacksFlags(rule_->forbid_flag(), arguments, allows());
  if (rule_->require_flag().empty()) return outcome;
  return Both(outcome, FindFlag(rule_->require_flag(), arguments, !allows()));
}

Outcome Matcher::MatchEach(Arguments arguments) const {
  Outcome outcome;
  if (rule_->args_match().empty()) return outcome;
  for (const Argument& argument : arguments) {
    if (argument.dynamic) {
      outcome = DependsOn(argument.text);
    } else if (!args_match_.Matches(rule_->args_match(), !allows(),
                                    argument.text)) {
      return Miss(Obstacle::kArgument, argument.text);
    }
  }
  return outcome;
}

Outcome Matcher::MatchList(Arguments arguments) const {
  if (rule_->argv_match().empty()) return {};
  std::string joined;
  for (const Argument& argument : arguments) {
    if (argument.dynamic) return DependsOn(argument.text);
    if (&argument != arguments.data()) joined += ' ';
    std::ranges::replace_copy(argument.text, std::back_inserter(joined), ' ',
                              '\0');
  }
  return argv_match_.Matches(rule_->argv_match(), !allows(), joined)
             ? Outcome{}
             : Miss(Obstacle::kArgumentList);
}

}  // namespace bailiff::matching
