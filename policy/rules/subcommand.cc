#include "policy/rules/subcommand.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "base/words/words.h"
#include "policy/rules/flags.h"

namespace bailiff::matching {

SubcommandSearch::SubcommandSearch(const v1::Rule& rule,
                                   const Invocation& invocation)
    : rule_(rule),
      arguments_(invocation.arguments),
      syntax_(SyntaxOf(invocation)),
      start_(SkipOptions(0, syntax_.options)) {
  if (start_ < arguments_.size()) {
    synonyms_ = SynonymsOf(syntax_, arguments_[start_].text);
  }
}

SubcommandSearch::Result SubcommandSearch::Find(
    absl::string_view wanted) const {
  size_t at = start_;
  for (bool first = true; !wanted.empty(); first = false, ++at) {
    const absl::string_view word = wanted.substr(0, wanted.find(' '));
    wanted.remove_prefix(std::min(word.size() + 1, wanted.size()));
    if (!first) at = SkipOptions(at, {});
    if (at == arguments_.size()) return {Miss(Obstacle::kSubcommand)};

    const Argument& found = arguments_[at];
    if (found.dynamic) return {DependsOn(found.text)};
    if (found.text == word || (first && HasWord(synonyms_, word))) continue;
    if (IsOption(found.text)) return {GuessPast(at, word)};
    if (rule_.verdict() == v1::ALLOW || !first || !MayMean(found.text, word)) {
      return {Miss(Obstacle::kSubcommand)};
    }
  }
  return {.located = true, .rest = arguments_.subspan(at)};
}

size_t SubcommandSearch::SkipOptions(
    size_t at, std::span<const absl::string_view> known) const {
  while (at < arguments_.size() && !arguments_[at].dynamic) {
    const std::span<const Argument> words = arguments_.subspan(at);
    if (!IsOption(words[0].text) && !absl::StartsWith(words[0].text, "+"))
      break;
    size_t length = 0;
    for (const std::string& option : rule_.global_flag()) {
      if (length == 0) length = OptionLength(option, words);
    }
    for (const absl::string_view option : known) {
      if (length == 0) length = OptionLength(option, words);
    }
    if (length == 0) break;
    at += length;
  }
  return at;
}

bool SubcommandSearch::MayMean(absl::string_view word,
                               absl::string_view wanted) const {
  if (word == wanted) return true;
  if (syntax_.synonyms.empty() || word.empty()) return false;
  if (const absl::string_view names = SynonymsOf(syntax_, word);
      !names.empty()) {
    return HasWord(names, wanted);
  }
  if (!syntax_.abbreviates) return false;
  const std::string start = " " + FromCamelCase(word);
  const absl::string_view names = SynonymsOf(syntax_, wanted);
  return absl::StartsWith(names.empty() ? wanted : names, start.substr(1)) ||
         absl::StrContains(names, start);
}

Outcome SubcommandSearch::GuessPast(size_t at, absl::string_view wanted) const {
  const std::span<const Argument> words = arguments_.subspan(at);
  if (rule_.verdict() == v1::ALLOW) {
    // No match either way, but the option is worth naming if it is to blame.
    return std::ranges::find(words, wanted, &Argument::text) == words.end()
               ? Miss(Obstacle::kSubcommand)
               : Miss(Obstacle::kUnknownOption, words[0].text);
  }
  Outcome outcome = Miss(Obstacle::kSubcommand);
  for (const Argument& word : words) {
    if (word.dynamic) {
      outcome = DependsOn(word.text);
    } else if (IsOption(wanted) ? MayBeFlag(word.text, wanted)
                                : MayMean(word.text, wanted)) {
      // A subcommand that is an option has spellings too: `python3 -Bm pip`.
      return {};
    }
  }
  return outcome;
}

}  // namespace bailiff::matching
