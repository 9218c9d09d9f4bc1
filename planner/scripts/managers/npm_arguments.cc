#include "planner/scripts/managers/npm_arguments.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/words/words.h"
#include "planner/scripts/managers/settings.h"
#include "policy/rules/program_syntax.h"

namespace bailiff::scripts {
namespace {

struct Shorthand {
  absl::string_view meaning;
  absl::string_view spellings;
};

constexpr absl::string_view kNpmCommands =
    "access adduser approve-scripts audit bugs cache ci completion config "
    "dedupe deny-scripts deprecate diff dist-tag docs doctor edit exec explain "
    "explore find-dupes fund get help help-search init install install-ci-test "
    "install-scripts install-test link ll login logout ls org outdated owner "
    "pack ping pkg prefix profile prune publish query rebuild repo restart "
    "root run sbom search set shrinkwrap stage star stars start stop team test "
    "token trust undeprecate uninstall unpublish unstar update version view "
    "whoami";

constexpr Shorthand kNpmShorthands[] = {
    {"--all", "a"},
    {"--before", "enjoy-by"},
    {"--call", "c"},
    {"--description", "desc"},
    {"--force", "f"},
    {"--global", "g"},
    {"--include-workspace-root", "iwr"},
    {"--location", "L"},
    {"--loglevel info", "d"},
    {"--loglevel silent", "s silent"},
    {"--loglevel silly", "ddd"},
    {"--loglevel verbose", "dd verbose"},
    {"--loglevel warn", "q quiet"},
    {"--long", "l"},
    {"--message", "m"},
    {"--no-global", "local"},
    {"--no-yes", "n no"},
    {"--parseable", "p porcelain"},
    {"--prefix", "C"},
    {"--read-only", "readonly"},
    {"--registry", "reg"},
    {"--save", "S"},
    {"--save-bundle", "B"},
    {"--save-dev", "D"},
    {"--save-exact", "E"},
    {"--save-optional", "O"},
    {"--save-prod", "P"},
    {"--usage", "? H h help"},
    {"--version", "v"},
    {"--workspace", "w"},
    {"--workspaces", "ws"},
    {"--yes", "y"},
};

constexpr absl::string_view kNpxRemovedSwitches =
    "always-spawn ignore-existing shell-auto-fallback";
constexpr absl::string_view kNpxRemovedOptions = "n node-arg npm";
constexpr absl::string_view kNpxOptions =
    "c cache call n node-arg npm p package shell userconfig";

absl::string_view MeaningOfShorthand(absl::string_view word) {
  for (const Shorthand& row : kNpmShorthands) {
    if (HasWord(row.spellings, word)) return row.meaning;
  }
  return "";
}

absl::string_view WithoutDashes(absl::string_view word) {
  return absl::ClippedSubstr(word, word.find_first_not_of('-'));
}

bool EndsFlags(absl::string_view word) {
  return word.size() >= 2 && WithoutDashes(word).empty();
}

bool IsSwitch(FlagType type) {
  return type == FlagType::kSwitch || type == FlagType::kNullableSwitch;
}

// The words not read yet, to which an expansion can be put back.
class PendingWords {
 public:
  explicit PendingWords(std::span<const Argument> words)
      : reversed_(words.rbegin(), words.rend()) {}

  bool empty() const { return reversed_.empty(); }
  absl::string_view next() const {
    return empty() ? "" : reversed_.back().text;
  }
  Argument Take() {
    const Argument word = reversed_.back();
    reversed_.pop_back();
    return word;
  }
  void PutBack(Argument word) { reversed_.push_back(word); }
  void PutBackAll(absl::string_view list) {
    const std::vector<absl::string_view> words = WordsOf(list);
    for (size_t i = words.size(); i-- > 0;) PutBack({words[i]});
  }
  void MoveTo(std::vector<Argument>& words) {
    while (!empty()) words.push_back(Take());
  }

 private:
  std::vector<Argument> reversed_;
};

// In npm's order: a full name, a shorthand, a cluster of letters, the start of
// a name, and the start of a shorthand.
bool ExpandShorthand(absl::string_view name, PendingWords& pending) {
  if (TypeOfNpmFlag(name) != FlagType::kUnknown) return false;
  absl::string_view meaning = MeaningOfShorthand(name);
  if (meaning.empty()) {
    const auto letter = [](const char& c) {
      return MeaningOfShorthand(absl::string_view(&c, 1));
    };
    if (std::ranges::none_of(
            name, [&](const char& c) { return letter(c).empty(); })) {
      for (size_t i = name.size(); i-- > 0;)
        pending.PutBackAll(letter(name[i]));
      return true;
    }
    if (!CompleteNpmFlag(name).empty()) return false;
    Abbreviation abbreviation(name);
    for (const Shorthand& row : kNpmShorthands)
      abbreviation.Offer(row.spellings);
    meaning = MeaningOfShorthand(abbreviation.word());
  }
  pending.PutBackAll(meaning);
  return !meaning.empty();
}

Argument ReadSwitch(absl::string_view name, FlagType type, bool on,
                    PendingWords& pending, CommandLine& line) {
  if (HasWord("true false", pending.next())) {
    on = on == (pending.Take().text == "true");
  } else if ((type == FlagType::kNullableSwitch && pending.next() == "null") ||
             (name == "color" && pending.next() == "always")) {
    return pending.Take();
  } else if ((type == FlagType::kValue || name == "browser") &&
             !pending.empty()) {
    // Whether npm takes the word depends on the values that the setting allows.
    line.unclear_flag = std::string(name);
  }
  return {on ? "true" : "false"};
}

void ReadNpmFlag(absl::string_view name, bool had_equals, PendingWords& pending,
                 CommandLine& line) {
  int negations = 0;
  for (; absl::StartsWithIgnoreCase(name, "no-"); ++negations) {
    name.remove_prefix(3);
  }
  if (const absl::string_view full = CompleteNpmFlag(name); !full.empty()) {
    name = full;
  }
  const FlagType type = TypeOfNpmFlag(name);
  const absl::string_view next = pending.next();
  const size_t dashes = next.find_first_not_of('-');
  Argument value;
  if (negations > 0 || IsSwitch(type) ||
      (type == FlagType::kUnknown && !had_equals)) {
    value = ReadSwitch(name, type, negations % 2 == 0, pending, line);
  } else if (type == FlagType::kText &&
             (pending.empty() || dashes == 1 || dashes == 2)) {
    value = {""};
  } else if (pending.empty() || EndsFlags(next)) {
    value = {"true"};
  } else {
    value = pending.Take();
  }
  value.text = absl::StripAsciiWhitespace(value.text);
  line.flags.push_back({std::string(name), value});
}

}  // namespace

const Flag* CommandLine::Find(absl::string_view name) const {
  for (size_t i = flags.size(); i-- > 0;) {
    if (flags[i].name == name) return &flags[i];
  }
  return nullptr;
}

bool CommandLine::IsOn(absl::string_view name) const {
  const Flag* flag = Find(name);
  return flag != nullptr && flag->value.text == "true";
}

CommandLine ParseNpmArguments(std::span<const Argument> arguments) {
  CommandLine line;
  PendingWords pending(arguments);
  while (!pending.empty()) {
    const Argument word = pending.Take();
    line.may_have_more_flags |= word.dynamic;
    if (EndsFlags(word.text)) break;
    if (word.text.size() < 2 || word.text[0] != '-') {
      line.words.push_back(word);
      continue;
    }
    const size_t equals = word.text.find('=');
    const bool had_equals = equals != word.text.npos;
    if (had_equals)
      pending.PutBack({word.text.substr(equals + 1), word.dynamic});
    const absl::string_view name = WithoutDashes(word.text.substr(0, equals));
    if (ExpandShorthand(name, pending)) continue;
    ReadNpmFlag(name, had_equals, pending, line);
    line.may_have_more_flags |= line.flags.back().value.dynamic;
  }
  pending.MoveTo(line.words);
  return line;
}

std::vector<Argument> NpxAsNpm(std::span<const Argument> arguments) {
  std::vector<Argument> result = {{"exec"}};
  PendingWords pending(arguments);
  while (!pending.empty() && pending.next() != "--") {
    if (!absl::StartsWith(pending.next(), "-")) {
      result.push_back({"--"});
      break;
    }
    const Argument word = pending.Take();
    const size_t equals = word.text.find('=');
    const absl::string_view key = WithoutDashes(word.text.substr(0, equals));
    std::optional<Argument> value;
    if (equals != word.text.npos) {
      value = {word.text.substr(equals + 1), word.dynamic};
    }
    const bool removed =
        HasWord(kNpxRemovedSwitches, key) || HasWord(kNpxRemovedOptions, key);
    if (key == "p" || key == "shell") {
      result.push_back({key == "p" ? "--package" : "--script-shell"});
      if (value) result.push_back(*value);
    } else if (key == "no-install") {
      result.push_back({"--yes=false"});
    } else if (const absl::string_view meaning = MeaningOfShorthand(key);
               !removed && !meaning.empty()) {
      if (value) pending.PutBack(*value);
      pending.PutBackAll(meaning);
      continue;
    } else if (!removed) {
      result.push_back(word);
    }
    const bool is_switch = IsSwitch(TypeOfNpmFlag(key)) ||
                           key == "no-install" ||
                           HasWord(kNpxRemovedSwitches, key);
    if (!value && !is_switch && !pending.empty() &&
        (HasWord(kNpxOptions, key) || !absl::StartsWith(pending.next(), "-"))) {
      const Argument next = pending.Take();
      if (!removed) result.push_back(next);
    }
  }
  pending.MoveTo(result);
  return result;
}

std::string ResolveNpmCommand(absl::string_view word) {
  std::string name = FromCamelCase(word);
  // npm 12 adds the last, which changes no abbreviation.
  if (HasWord(kNpmCommands, name) || name == "patch") return name;
  Abbreviation abbreviation(name);
  abbreviation.Offer(kNpmCommands);
  const matching::ProgramSyntax npm = matching::SyntaxOf({.name = "npm"});
  for (const absl::string_view names : npm.synonyms) {
    abbreviation.Offer(names.substr(names.find(' ') + 1));
  }
  const absl::string_view names = SynonymsOf(npm, abbreviation.word());
  return std::string(names.empty() ? abbreviation.word()
                                   : names.substr(0, names.find(' ')));
}

}  // namespace bailiff::scripts
