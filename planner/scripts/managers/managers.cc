#include "planner/scripts/managers/managers.h"

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/words/words.h"
#include "planner/scripts/dependencies.h"
#include "planner/scripts/managers/settings.h"
#include "policy/rules/flags.h"

namespace bailiff::scripts {
namespace {

absl::string_view NameOfLetter(const FlagSyntax& syntax, char letter) {
  for (absl::string_view entry : WordsOf(syntax.letters)) {
    if (entry[0] == letter) return entry.substr(2);
  }
  return "";
}

class FlagReader {
 public:
  // With `exact`, a flag is refused unless it is known whether it takes a
  // value, since the next word could otherwise pass for the command.
  FlagReader(Draft& draft, const FlagSyntax& syntax, CommandLine& line,
             bool exact)
      : draft_(draft), syntax_(syntax), line_(line), exact_(exact) {}

  // Reads the flag at the start of `words`, and returns the rest.
  Arguments Read(Arguments words) {
    const Argument word = words[0];
    rest_ = words.subspan(1);
    if (word.dynamic) draft_.Defer("a flag");
    absl::string_view name = word.text.substr(0, word.text.find('='));
    std::optional<Argument> value;
    if (name != word.text)
      value = {word.text.substr(name.size() + 1), word.dynamic};
    if (absl::ConsumePrefix(&name, "--")) {
      Add(name, value);
      return rest_;
    }
    for (size_t i = 1; i < name.size(); ++i) {
      const absl::string_view full = NameOfLetter(syntax_, name[i]);
      if (full.empty()) {
        draft_.RefuseSetting(name, "a flag");
        break;
      }
      Add(full, i + 1 == name.size() ? value : std::nullopt);
    }
    return rest_;
  }

 private:
  bool IsOwn(absl::string_view name) const {
    return HasWord(syntax_.switches, name) || HasWord(syntax_.valued, name);
  }

  void Add(absl::string_view name, std::optional<Argument> value) {
    // pnpm takes any setting as --config.NAME.
    const bool setting = absl::ConsumePrefix(&name, "config.");
    const bool off = !IsOwn(name) && absl::ConsumePrefix(&name, "no-");
    const bool own = IsOwn(name) && !setting;
    const FlagType type = own ? FlagType::kUnknown : TypeOfNpmFlag(name);
    const bool valued =
        !off && (HasWord(syntax_.valued, name) || type == FlagType::kText ||
                 type == FlagType::kValue || CanRunInstallScripts(name));
    const bool clear = own || off || value || type != FlagType::kUnknown;
    if (!value && !rest_.empty() &&
        (valued || HasWord("true false", rest_[0].text))) {
      value = rest_[0];
      rest_ = rest_.subspan(1);
      if (value->dynamic) draft_.Defer("a flag");
    }
    Argument given = value.value_or(Argument{"true"});
    if (off) given = {given.text == "false" ? "true" : "false"};
    const std::string key = FromCamelCase(name);
    if (!own && (!IsHarmlessSetting(key, given.text) || (exact_ && !clear))) {
      draft_.RefuseSetting(name, "a flag");
    }
    line_.flags.push_back({key, given});
  }

  Draft& draft_;
  const FlagSyntax& syntax_;
  CommandLine& line_;
  bool exact_;
  Arguments rest_;
};

std::string CallerKey(const Package& package, absl::string_view name) {
  return absl::StrCat(package.directory, "\n", name);
}

}  // namespace

Arguments ReadLeadingFlags(Draft& draft, const FlagSyntax& syntax,
                           Arguments words, CommandLine& line) {
  while (!words.empty() && matching::IsOption(words[0].text)) {
    if (words[0].text == "--") return words.subspan(1);
    words = FlagReader(draft, syntax, line, /*exact=*/true).Read(words);
  }
  return words;
}

void ReadAllFlags(Draft& draft, const FlagSyntax& syntax, Arguments words,
                  CommandLine& line) {
  while (!words.empty() && words[0].text != "--") {
    if (matching::IsOption(words[0].text)) {
      words = FlagReader(draft, syntax, line, /*exact=*/false).Read(words);
      continue;
    }
    if (words[0].dynamic) draft.Defer("an argument");
    line.words.push_back(words[0]);
    words = words.subspan(1);
  }
  if (!words.empty())
    line.words.insert(line.words.end(), words.begin() + 1, words.end());
}

std::optional<std::string> DirectoryAfter(Draft& draft, const Flag* change) {
  if (change != nullptr && change->value.dynamic) return std::nullopt;
  std::optional<std::string> directory = draft.Directory();
  if (!directory || change == nullptr) return directory;
  return draft.files().RealPathOf(
      CleanPath(JoinPath(*directory, change->value.text)));
}

std::string NearestPackageFolder(Draft& draft, const std::string& directory) {
  for (const std::string& folder : draft.Ancestors(directory)) {
    if (draft.files().PackageIn(folder) != nullptr) return folder;
  }
  return directory;
}

void RefuseFiles(Draft& draft, const std::string& folder,
                 absl::string_view names) {
  for (absl::string_view name : WordsOf(names)) {
    const std::string path = JoinPath(folder, name);
    if (draft.files().Locate(path) != nullptr) {
      draft.RefuseSetting(name, draft.files().Display(path));
    }
  }
}

void CheckNewSettings(Draft& draft, absl::string_view command,
                      Arguments words) {
  if (command == "config" && !words.empty() && words[0].text == "set") {
    words = words.subspan(1);
  } else if (command != "set") {
    return;
  }
  for (size_t i = 0; i < words.size(); ++i) {
    const absl::string_view word = words[i].text;
    const absl::string_view key = word.substr(0, word.find('='));
    absl::string_view value = absl::ClippedSubstr(word, key.size() + 1);
    if (key == word && ++i < words.size()) value = words[i].text;
    if (!IsHarmlessSetting(key, value) &&
        !IsHarmlessSetting(FromCamelCase(key), value) &&
        (key != "ignore-scripts" || value != "true")) {
      draft.RefuseSetting(key);
    }
  }
}

Script DefaultStart(Draft& draft, const Package& package) {
  const bool has_server = draft.files().Is(
      FileType::kRegular, JoinPath(package.directory, "server.js"));
  return {has_server ? "node server.js" : ""};
}

bool AddScriptIfPresent(Draft& draft, const Package& package,
                        absl::string_view name, Arguments arguments,
                        Quoter quote) {
  if (!draft.Check(package.status, package.file)) return true;
  const Script* script = package.manifest.Find(name);
  Script start;
  if (name == "start" && (script == nullptr || script->body.empty())) {
    start = DefaultStart(draft, package);
    if (!start.body.empty()) script = &start;
  }
  if (script == nullptr) return false;
  draft.passed_on()["caller"] = CallerKey(package, name);
  draft.AddScript(package, name, *script, arguments, quote, /*hooks=*/true);
  draft.passed_on().erase("caller");
  return true;
}

bool IsCallingScript(Draft& draft, const Package& package,
                     absl::string_view name) {
  return draft.Inherited("caller") == CallerKey(package, name);
}

void AddInstall(Draft& draft, const CommandLine& line, const Packages& packages,
                absl::string_view events) {
  std::optional<bool> ignore_scripts;
  if (line.Find("ignore-scripts") != nullptr)
    ignore_scripts = line.IsOn("ignore-scripts");
  HoldInstallScripts(draft, ignore_scripts);
  if (ignore_scripts == true) return;
  for (const Package* package : packages) draft.AddLifecycle(*package, events);
}

void AddFetchedProgram(Draft& draft, const CommandLine& line, Arguments words,
                       const std::string& directory, bool create) {
  if (words.empty()) return;
  if (words[0].dynamic) return draft.Defer("the package");
  std::string program(words[0].text);
  if (create && !absl::StartsWith(WithoutScope(program), "create-")) {
    program = InitializerOf(program);
  }
  for (const Flag& flag : line.flags) {
    if (flag.name == "package")
      JudgeFetch(draft, flag.value.text, /*certain=*/true);
  }
  if (create || line.Find("package") == nullptr) {
    JudgeFetch(draft, program, /*certain=*/true);
    program = GuessProgram(program);
  }
  if (line.IsOn("shell-mode")) {
    return draft.AddExec(
        draft.WithArguments(program, words.subspan(1), LeaveBare), directory);
  }
  std::vector<Argument> call(words.begin(), words.end());
  call[0].text = program;
  draft.AddExec(call, directory);
}

}  // namespace bailiff::scripts
