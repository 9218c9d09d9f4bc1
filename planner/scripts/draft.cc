#include "planner/scripts/draft.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/utf8.h"
#include "base/words/words.h"
#include "planner/scripts/dependencies.h"
#include "planner/scripts/managers/settings.h"
#include "policy/rules/refusal.h"
#include "policy/windows/command_line.h"
#include "policy/windows/names.h"

namespace bailiff::scripts {
namespace {

constexpr size_t kMaxRuns = 10'000;
constexpr size_t kMaxProblems = 100;
constexpr size_t kMaxWork = size_t{256} << 20;
// Any deeper folder is past that limit too, and its cost could overflow.
constexpr size_t kUnaffordableDepth = 4096;
constexpr size_t kMaxShownBytes = 400;

std::string Shown(absl::string_view text) {
  return ToValidUtf8(text.substr(0, kMaxShownBytes));
}

std::string WithOrigin(absl::string_view name, absl::string_view origin) {
  return absl::StrCat(name.substr(0, 100),
                      origin.empty() ? "" : absl::StrCat(" (", origin, ")"));
}

std::string ScriptOrigin(const Package& package, absl::string_view name,
                         const Script& script) {
  return script.line == 0 ? absl::StrCat(Shown(name), " (the default for ",
                                         package.file, ")")
                          : absl::StrCat(Shown(name), " (", package.file, ":",
                                         script.line, ")");
}

std::vector<v1::Word> ToWords(Arguments arguments) {
  std::vector<v1::Word> words(arguments.size());
  for (size_t i = 0; i < words.size(); ++i) {
    words[i].set_text(ToValidUtf8(arguments[i].text));
    words[i].set_dynamic(arguments[i].dynamic);
  }
  return words;
}

std::string IdentityOf(const ScriptRun& run) {
  std::string identity;
  const auto add = [&](absl::string_view part) {
    absl::StrAppend(&identity, part.size(), ":", part);
  };
  add(run.origin);
  add(run.directory);
  add(run.text);
  for (const v1::Word& word : run.words) {
    add(word.text());
    identity += word.dynamic() ? '?' : '.';
  }
  for (const std::string& assignment : run.assignments) add(assignment);
  for (const auto& [name, value] : run.inherited) {
    add(name);
    add(value);
  }
  return identity;
}

}  // namespace

Draft::Draft(const Scope& scope, PlanState& state, const ScriptCall& call)
    : scope_(scope), state_(state), call_(call) {
  if (call.inherited != nullptr) passed_on_ = *call.inherited;
}

const v1::PackagePolicy& Draft::policy() const {
  return scope_.policy.settings().packages();
}

std::optional<std::string> Draft::Directory() {
  if (call_.directory && IsAbsolute(*call_.directory)) {
    return files().RealPathOf(*call_.directory);
  }
  Defer("the working directory");
  return std::nullopt;
}

std::vector<std::string> Draft::Ancestors(absl::string_view directory) {
  // Each folder is copied, and then resolved name by name.
  const size_t depth =
      std::min<size_t>(std::ranges::count(directory, '/'), kUnaffordableDepth);
  if (!Spend(depth * depth / 8 * directory.size())) return {};
  std::vector<std::string> folders = {std::string(directory)};
  while (DirName(directory) != directory) {
    directory = DirName(directory);
    folders.emplace_back(directory);
  }
  return folders;
}

absl::string_view Draft::Inherited(absl::string_view name) const {
  if (call_.inherited == nullptr) return "";
  const auto found = call_.inherited->find(std::string(name));
  if (found == call_.inherited->end()) return "";
  return found->second;
}

void Draft::AddScript(const Package& package, absl::string_view name,
                      const Script& script, Arguments arguments, Quoter quote,
                      bool hooks) {
  if (hooks) AddHook(package, absl::StrCat("pre", name), name);
  if (!script.body.empty()) {
    AddBody(package, name, name, script,
            WithArguments(script.body, arguments, quote, package.directory));
  }
  if (hooks) AddHook(package, absl::StrCat("post", name), name);
}

void Draft::AddLifecycle(const Package& package, absl::string_view events) {
  if (!Spend(events.size()) || !Check(package.status, package.file)) return;
  for (absl::string_view event : WordsOf(events))
    AddHook(package, event, event);
}

void Draft::AddHook(const Package& package, absl::string_view name,
                    absl::string_view asked_for) {
  const auto body_of = [&](absl::string_view event) {
    const Script* found = package.manifest.Find(event);
    return found == nullptr || found->body.empty() ? nullptr : found;
  };
  const Script* script = body_of(name);
  const Script gyp = {"node-gyp rebuild"};
  if (script == nullptr && name == "install" && !body_of("preinstall") &&
      package.manifest.gypfile &&
      files().Is(FileType::kRegular,
                 JoinPath(package.directory, "binding.gyp"))) {
    script = &gyp;
  }
  if (script == nullptr) return;
  if (state_.first_hook.empty()) {
    state_.first_hook = ScriptOrigin(package, name, *script);
  }
  AddBody(package, name, asked_for, *script, script->body);
}

void Draft::AddBody(const Package& package, absl::string_view name,
                    absl::string_view asked_for, const Script& script,
                    std::string text) {
  ScriptRun run = {.origin = ScriptOrigin(package, name, script),
                   .text = std::move(text)};
  CheckScriptRules(name, asked_for, script.body, run.origin);
  AddInPackage(std::move(run), package.directory);
}

void Draft::CheckScriptRules(absl::string_view name,
                             absl::string_view asked_for,
                             absl::string_view body, absl::string_view origin) {
  if (const std::optional<ScriptProblem> problem =
          state_.rules.Judge(call_, {name, asked_for, body})) {
    const v1::Refusal& refusal = problem->refusal;
    AddProblem(problem->verdict, refusal.reason(), origin, refusal.message(),
               refusal.suggestion());
  }
}

void Draft::AddExec(std::string text, const std::string& directory,
                    std::vector<std::string> search_first,
                    std::vector<std::string> older_texts) {
  CheckScriptRules("npx", "npx", text, "");
  AddInPackage({.origin = std::string(call_.program),
                .text = std::move(text),
                .older_texts = std::move(older_texts),
                .search_first = std::move(search_first)},
               directory);
}

void Draft::AddExec(Arguments words, const std::string& directory) {
  CheckScriptRules("npx", "npx", words[0].text, "");
  AddInPackage({.origin = std::string(call_.program), .words = ToWords(words)},
               directory);
}

std::vector<std::string> Draft::BinFolders(const std::string& directory) {
  std::vector<std::string> folders;
  // On Windows the folder may have been written with backslashes.
  for (const std::string& folder : Ancestors(scope_.platform().has_drive_letters
                                                 ? files().RealPathOf(directory)
                                                 : directory)) {
    std::string bin = JoinPath(folder, "node_modules/.bin");
    // A folder that commands cannot see would only slow every search.
    if (scope_.files.InWritableArea(folder) ||
        files().Is(FileType::kDirectory, bin)) {
      folders.push_back(std::move(bin));
    }
  }
  return folders;
}

void Draft::AddInPackage(ScriptRun run, const std::string& directory) {
  run.directory = files().RealPathOf(directory);
  for (std::string& bin : BinFolders(directory)) {
    const std::string folder(DirName(DirName(bin)));
    if (const Package* package = files().PackageIn(folder)) {
      run.manifests.push_back(&package->manifest);
    }
    run.search_first.push_back(std::move(bin));
  }
  Add(std::move(run));
}

void Draft::AddText(std::string text, std::vector<std::string> assignments) {
  Add({.origin = std::string(call_.program),
       .text = std::move(text),
       .assignments = std::move(assignments),
       .directory = call_.directory.value_or("")});
}

void Draft::AddWords(Arguments words, std::vector<std::string> assignments) {
  Add({.origin = std::string(call_.program),
       .words = ToWords(words),
       .assignments = std::move(assignments),
       .directory = call_.directory.value_or("")});
}

void Draft::Add(ScriptRun run) {
  if (over_limit_ || (run.text.empty() && run.words.empty())) return;
  if (expansion_.runs.size() == kMaxRuns) {
    over_limit_ = true;
    Deny(v1::PLAN_LIMIT, "",
         absl::StrCat("over ", kMaxRuns, " scripts would run"));
    return;
  }
  run.origin = ToValidUtf8(run.origin);
  run.inherited = passed_on_;
  // Yarn 2 has such a shell, and pnpm can be told to use it.
  run.maybe_posix =
      scope_.platform().has_cmd &&
      HasWord("yarn yarnpkg pnpm pn pnpx pnx", call_.program) &&
      run.text.find_first_of("$`;'(){}*?[~=#^\\") != std::string::npos;
  run.identity = IdentityOf(run);
  if (Spend(run.identity.size())) expansion_.runs.push_back(std::move(run));
}

// As npm decides it: by the first word, searched from its own folder.
bool Draft::StartsBatchFile(absl::string_view text,
                            const std::string& directory) {
  const absl::string_view word = text.substr(0, text.find(' '));
  std::vector<std::string> first = BinFolders(directory);
  first.insert(first.begin(), call_.directory.value_or(directory));
  const std::optional<Program> program =
      scope_.programs.Find(word, first[0], first);
  return windows::IsBatchName(program ? program->file.path : word);
}

std::string Draft::WithCmdArguments(std::string text, Arguments arguments,
                                    const std::string& directory) {
  const bool npm = HasWord("npm npx", call_.program);
  const bool twice =
      npm && !arguments.empty() && StartsBatchFile(text, directory);
  for (const Argument& argument : arguments) {
    const std::string word(argument.text);
    if (argument.dynamic) {
      Defer("an argument");
    } else if (npm) {
      text += windows::EscapeAsNpm(word, twice);
    } else if (windows::IsPlainToCmd(word) && !absl::StrContains(word, '\\')) {
      text += windows::QuoteArguments({&word, 1});
    } else {
      Unreadable(absl::StrCat("how ", call_.program, " quotes ", word,
                              " for cmd.exe depends on its release"));
    }
  }
  return text;
}

std::string Draft::WithArguments(std::string text, Arguments arguments,
                                 Quoter quote, absl::string_view directory) {
  if (scope_.platform().has_cmd) {
    return WithCmdArguments(
        std::move(text), arguments,
        directory.empty() ? call_.directory.value_or(scope_.files.workspace())
                          : std::string(directory));
  }
  for (const Argument& argument : arguments) {
    // The planner takes an expansion for a word known only at run time.
    absl::StrAppend(&text, " ",
                    argument.dynamic ? "$arguments" : quote(argument.text));
  }
  return text;
}

std::optional<std::string> Draft::JoinAsText(Arguments words) {
  std::string text;
  for (const Argument& word : words) {
    if (word.dynamic) {
      Defer("the command");
      return std::nullopt;
    }
    absl::StrAppend(&text, &word == words.data() ? "" : " ", word.text);
  }
  return text;
}

void Draft::Note(absl::string_view note) {
  std::string shown = Shown(note);
  auto& notes = expansion_.notes;
  if (notes.size() < kMaxProblems &&
      std::ranges::find(notes, shown) == notes.end()) {
    notes.push_back(std::move(shown));
  }
}

void Draft::SetVariable(const std::string& name, const std::string& value) {
  expansion_.environment[name] = value;
}

void Draft::AddProblem(v1::Verdict verdict, v1::Reason reason,
                       absl::string_view origin, absl::string_view message,
                       absl::string_view suggestion) {
  auto& problems = expansion_.problems;
  if (problems.size() == kMaxProblems) {
    // The strictest verdict is never the one that is dropped.
    if (verdict <= problems.back().verdict) return;
    problems.pop_back();
  }
  problems.push_back(
      {verdict, Shown(origin), MakeRefusal(reason, message, suggestion)});
}

void Draft::Deny(v1::Reason reason, absl::string_view origin,
                 absl::string_view message, absl::string_view suggestion) {
  AddProblem(v1::DENY, reason, origin, Shown(message), suggestion);
}

void Draft::Unreadable(absl::string_view message, absl::string_view origin) {
  AddProblem(scope_.policy.settings().default_verdict(), v1::UNREADABLE_COMMAND,
             origin, Shown(message), "");
}

void Draft::Defer(absl::string_view what) {
  const std::string message =
      absl::StrCat(what, " of ", call_.program, " is known only at run time");
  if (call_.guarded) {
    Note(absl::StrCat(message, ", and is left to the exec guard"));
  } else {
    Unreadable(message);
  }
}

void Draft::MissingScript(const Package& package, absl::string_view name) {
  CheckScriptRules(name, name, "", package.file);
  Note(absl::StrCat(package.file, " has no script ", name));
}

void Draft::RefuseSetting(absl::string_view name, absl::string_view origin) {
  if (IsListed(policy().allow_setting(), name)) {
    if (CanRunInstallScripts(FromCamelCase(name))) {
      MayUndoSkipping(name, origin);
    }
    return;
  }
  Deny(v1::SETTING_NOT_ALLOWED, origin,
       absl::StrCat(WithOrigin(name, origin), " can change what ",
                    call_.program, " runs"),
       PolicyLine("packages", "allow_setting", name));
}

void Draft::SkipByVariable(const std::string& name, const std::string& value) {
  SetVariable(name, value);
  if (call_.starting == nullptr) return;
  const auto given = call_.starting->find(name);
  if (given == call_.starting->end() || given->second != value) {
    MayUndoSkipping(absl::StrCat("starting without ", name, "=", value), "");
  }
}

void Draft::MayUndoSkipping(absl::string_view name, absl::string_view origin) {
  if (undoing_.size() < kMaxProblems) {
    undoing_.push_back(WithOrigin(name, origin));
  }
}

bool Draft::Check(const absl::Status& status, absl::string_view file) {
  if (status.ok()) return true;
  const std::string message = absl::StrCat(file, ": ", status.message());
  if (absl::IsResourceExhausted(status)) {
    Deny(v1::PLAN_LIMIT, file, message);
  } else {
    Unreadable(message, file);
  }
  return false;
}

const Package* Draft::RequirePackage(const std::string& directory) {
  const Package* package = files().PackageIn(directory);
  if (package == nullptr) {
    Unreadable(absl::StrCat(
        "there is no ", files().Display(JoinPath(directory, "package.json")),
        ", so what ", call_.program, " would run is unknown"));
    return nullptr;
  }
  return Check(package->status, package->file) ? package : nullptr;
}

const SettingsFile* Draft::CheckSettings(const std::string& path,
                                         SettingsFormat format) {
  const SettingsFile* settings = files().SettingsIn(path, format);
  if (settings == nullptr || !Check(settings->status, settings->file) ||
      !Spend(64 * settings->followed.size())) {
    return nullptr;
  }
  for (const Setting& setting : settings->refused) {
    RefuseSetting(setting.key, absl::StrCat(settings->file, ":", setting.line));
  }
  for (const Setting& setting : settings->undoing) {
    MayUndoSkipping(setting.key,
                    absl::StrCat(settings->file, ":", setting.line));
  }
  return settings;
}

void Draft::AddDependencies(const std::string& root, Arguments specs) {
  std::vector<std::string>& names = expansion_.added[files().RealPathOf(root)];
  for (const Argument& spec : specs) {
    const absl::string_view name = ParsePackageSpec(spec.text).name;
    if (!spec.dynamic && !name.empty()) names.emplace_back(name);
  }
}

bool Draft::Spend(size_t work) {
  if ((state_.work += work) > kMaxWork && !over_limit_) {
    over_limit_ = true;
    Deny(v1::PLAN_LIMIT, "", "the scripts are too large to plan");
  }
  return !over_limit_;
}

Expansion Draft::Finish() && {
  if (!skipping_) return std::move(expansion_);
  if (call_.starting != nullptr) {
    for (const auto& [name, value] : *call_.starting) {
      if (!value.empty() && CanRunInstallScripts(SettingOfVariable(name))) {
        MayUndoSkipping(name, "a variable");
      }
    }
  }
  for (const std::string& cause : undoing_) {
    Note(absl::StrCat(kUnprotected, cause, " can make ", call_.program,
                      " run dependencies' install scripts, which are otherwise "
                      "skipped"));
  }
  return std::move(expansion_);
}

bool IsBarePattern(const Argument& word) {
  return word.dynamic && word.text.find_first_of("$`'\"\\~(") == word.text.npos;
}

std::string PolicyLine(absl::string_view block, absl::string_view field,
                       absl::string_view value) {
  return absl::StrCat(block, " { ", field, ": \"",
                      absl::Utf8SafeCEscape(Shown(value)), "\" }");
}

}  // namespace bailiff::scripts
