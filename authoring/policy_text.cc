#include "authoring/policy_text.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/utf8.h"
#include "base/words/words.h"
#include "policy/load/settings.h"
#include "policy/load/validate.h"

namespace bailiff::authoring {
namespace {

using google::protobuf::FieldDescriptor;

constexpr size_t kColumns = 80;

// As many words on each line as fit.
std::string Filled(const std::vector<std::string>& words,
                   absl::string_view indent) {
  std::string text;
  size_t width = kColumns;
  for (const std::string& word : words) {
    if (width + 1 + word.size() > kColumns) {
      absl::StrAppend(&text, text.empty() ? "" : "\n", indent, word);
      width = indent.size() + word.size();
    } else {
      absl::StrAppend(&text, " ", word);
      width += 1 + word.size();
    }
  }
  return text + "\n";
}

void AddFieldLines(const v1::Rule& rule, const FieldDescriptor& field,
                   std::vector<std::string>& lines) {
  const auto settings =
      loading::ValuesOf(rule, field, std::string(field.name()));
  if (settings.size() == 1 || field.is_map()) {
    for (const loading::Setting& one : settings) lines.push_back(one.Line());
    return;
  }
  std::vector<std::string> values;
  values.reserve(settings.size());
  for (const loading::Setting& one : settings) values.push_back(one.value);
  std::string line =
      absl::StrCat(field.name(), ": [", absl::StrJoin(values, ", "), "]");
  if (line.size() + 2 > kColumns) {
    for (size_t i = 0; i + 1 < values.size(); ++i) values[i] += ",";
    line = absl::StrCat(field.name(), ": [\n", Filled(values, "    "), "  ]");
  }
  lines.push_back(std::move(line));
}

// What the rule matches comes before what it grants, and its examples last.
int PlaceInRule(const FieldDescriptor* field) {
  constexpr absl::string_view kLast[] = {"may_run", "network", "files",
                                         "reason",  "matches", "rejects"};
  const auto* found = std::ranges::find(kLast, field->name());
  return found == std::end(kLast) ? -1 : static_cast<int>(found - kLast);
}

}  // namespace

std::string RuleText(const v1::Rule& rule) {
  std::vector<const FieldDescriptor*> fields;
  v1::Rule::GetReflection()->ListFields(rule, &fields);
  std::ranges::stable_sort(fields, {}, PlaceInRule);
  std::vector<std::string> lines;
  for (const FieldDescriptor* field : fields) {
    AddFieldLines(rule, *field, lines);
  }
  const std::string line =
      absl::StrCat("rule { ", absl::StrJoin(lines, " "), " }");
  if (line.size() <= kColumns) return line + "\n";
  return absl::StrCat("rule {\n  ", absl::StrJoin(lines, "\n  "), "\n}\n");
}

std::string SettingsText(const v1::Policy& settings) {
  std::string text;
  for (const loading::Setting& setting : loading::ListSettings(settings)) {
    absl::StrAppend(&text, setting.Line(), "\n");
  }
  for (const v1::Rule& rule : settings.rule()) text += RuleText(rule);
  return text;
}

std::string Comment(absl::string_view text) {
  return Filled(absl::StrSplit(EscapeForDisplay(text), ' ', absl::SkipEmpty()),
                "# ");
}

absl::Status CheckLoads(const v1::Policy& settings) {
  loading::Document document("");
  document.settings() = settings;
  document.settings().set_version(1);
  loading::PatternBudget budget;
  const absl::Status status = loading::Validate(document, budget);
  return {status.code(), absl::StripPrefix(status.message(), ": ")};
}

absl::Status CheckLoads(const v1::Rule& rule) {
  v1::Policy settings;
  *settings.add_rule() = rule;
  return CheckLoads(settings);
}

std::string WordPattern(absl::string_view word) {
  std::string pattern;
  for (const char c : word) {
    if (c == ' ' || absl::ascii_iscntrl(c)) {
      absl::StrAppendFormat(&pattern, "\\x%02x", c == ' ' ? 0 : c);
      continue;
    }
    if (absl::StrContains("\\.+*?()|[]{}^$", c)) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

std::string CommandLine(std::span<const std::string> words) {
  return absl::StrJoin(
      words, " ", [](std::string* out, const std::string& word) {
        const bool plain =
            !word.empty() && std::ranges::all_of(word, [](char c) {
              return absl::ascii_isalnum(c) ||
                     absl::StrContains("%+,-./:=@_", c);
            });
        *out += plain ? word : SingleQuoted(word);
      });
}

}  // namespace bailiff::authoring
