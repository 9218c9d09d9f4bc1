#include "policy/rules/cover.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "policy/glob/glob.h"

namespace bailiff::matching {
namespace {

using Texts = google::protobuf::RepeatedPtrField<std::string>;
using TextCover = bool (*)(absl::string_view wide, absl::string_view narrow);

bool SameText(absl::string_view wide, absl::string_view narrow) {
  return wide == narrow;
}

bool LeadingWords(absl::string_view wide, absl::string_view narrow) {
  return wide == narrow || absl::StartsWith(narrow, absl::StrCat(wide, " "));
}

bool CoversEach(const Texts& wide, const Texts& narrow,
                TextCover covers = SameText) {
  return std::ranges::all_of(narrow, [&](const std::string& one) {
    return std::ranges::any_of(
        wide, [&](const std::string& other) { return covers(other, one); });
  });
}

// For a list that holds when one of its entries does, or when it is empty.
bool CoversChoices(const Texts& wide, const Texts& narrow, TextCover covers) {
  return wide.empty() || (!narrow.empty() && CoversEach(wide, narrow, covers));
}

bool CoversArguments(const v1::Rule& wide, const v1::Rule& narrow) {
  if (!wide.subcommand().empty() &&
      !std::ranges::equal(wide.global_flag(), narrow.global_flag())) {
    return false;
  }
  if (wide.args_match().empty() && wide.argv_match().empty()) {
    return CoversChoices(wide.subcommand(), narrow.subcommand(), LeadingWords);
  }
  // A pattern is matched against what follows the subcommand.
  return wide.subcommand().empty() == narrow.subcommand().empty() &&
         CoversEach(wide.subcommand(), narrow.subcommand()) &&
         (wide.args_match().empty() ||
          wide.args_match() == narrow.args_match()) &&
         (wide.argv_match().empty() ||
          wide.argv_match() == narrow.argv_match());
}

bool MatchesWritable(const v1::Rule& rule) {
  return rule.verdict() != v1::ALLOW || rule.in_workspace() ||
         rule.only_in_workspace();
}

bool CoversScripts(const v1::Rule& wide, const v1::Rule& narrow) {
  if (!NamesScripts(wide)) return true;
  if (!NamesScripts(narrow) ||
      wide.script_body().size() != narrow.script_body().size()) {
    return false;
  }
  for (const auto& [name, body] : narrow.script_body()) {
    const auto found = wide.script_body().find(name);
    if (found == wide.script_body().end() || found->second != body) {
      return false;
    }
  }
  return CoversEach(wide.script(), narrow.script());
}

}  // namespace

bool GlobCovers(absl::string_view wide, absl::string_view narrow) {
  if (wide == narrow) return true;
  // A "?" would take a "*" of the other's for one byte.
  return !(absl::StrContains(wide, '?') && absl::StrContains(narrow, '*')) &&
         GlobMatches(wide, narrow);
}

bool RuleCoversRule(const v1::Rule& wide, const v1::Rule& narrow) {
  // In doubt an ALLOW rule does not match, where the others do.
  if (wide.verdict() == v1::ALLOW && narrow.verdict() != v1::ALLOW) {
    return false;
  }
  return CoversEach(wide.program(), narrow.program(), GlobCovers) &&
         (MatchesWritable(wide) || !MatchesWritable(narrow)) &&
         (narrow.only_in_workspace() || !wide.only_in_workspace()) &&
         CoversChoices(wide.path(), narrow.path(), SameText) &&
         CoversEach(narrow.forbid_flag(), wide.forbid_flag()) &&
         CoversEach(narrow.forbid_global_flag(), wide.forbid_global_flag()) &&
         CoversChoices(wide.require_flag(), narrow.require_flag(), SameText) &&
         CoversArguments(wide, narrow) && CoversScripts(wide, narrow);
}

}  // namespace bailiff::matching
