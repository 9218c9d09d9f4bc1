#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/words/words.h"
#include "planner/scripts/dependencies.h"
#include "planner/scripts/managers/managers.h"
#include "planner/scripts/managers/npm_arguments.h"
#include "planner/scripts/managers/npm_project.h"
#include "planner/scripts/managers/settings.h"
#include "planner/scripts/tools/tools.h"

namespace bailiff::scripts {
namespace {

constexpr absl::string_view kRootInstallEvents =
    "preinstall install postinstall prepublish preprepare prepare postprepare";
constexpr absl::string_view kTreeEvents =
    "predependencies dependencies postdependencies";
constexpr absl::string_view kPackEvents = "prepack prepare postpack";
constexpr absl::string_view kPublishEvents =
    "prepublishOnly prepack prepare postpack publish postpublish";

// The commands of npm that run something, each given the words after its name.
class NpmCommands {
 public:
  NpmCommands(Draft& draft, const CommandLine& line, const NpmProject& project,
              absl::string_view command)
      : draft_(draft),
        line_(line),
        project_(project),
        command_(command),
        scripts_on_(!project.IsOn("ignore-scripts")) {}

  void Run(Arguments words) {
    if (words.empty()) return;
    if (words[0].dynamic) return draft_.Defer("the script");
    RunScript(words[0].text, words.subspan(1));
  }

  void RunNamesake(Arguments words) { RunScript(command_, words); }

  void Exec(Arguments words) { ExpandNpmExec(draft_, project_, words); }

  void Init(Arguments words) {
    if (words.empty()) {
      if (line_.Find("workspace") != nullptr) ChangeTree(words);
      return;
    }
    const std::string initializer = InitializerOf(words[0].text);
    std::vector<Argument> call(words.begin(), words.end());
    call[0].text = initializer;
    Exec(call);
  }

  void Install(Arguments words) {
    const bool whole_project =
        command_ == "ci" || command_ == "install-ci-test" ||
        std::ranges::all_of(words, [&](const Argument& word) {
          return word.dynamic || FolderOf(word) == project_.root();
        });
    if (project_.global()) {
      Link(whole_project ? Arguments() : words);
    } else {
      ChangeTree(words);
      if (whole_project && scripts_on_) {
        AddTo(draft_.RequirePackage(project_.root()), kRootInstallEvents);
      }
    }
    if (absl::EndsWith(command_, "-test")) RunScript("test", {});
  }

  void ChangeTree(Arguments words) {
    Hold();
    if (project_.global()) return;
    const bool adds =
        HasWord("install install-test", command_) && !project_.SelectsMembers();
    draft_.AddDependencies(project_.root(), adds ? words : Arguments());
    for (const Package* member : project_.AllMembers())
      AddTo(member, kLinkEvents);
    AddTo(draft_.files().PackageIn(project_.root()), kTreeEvents);
  }

  void Audit(Arguments words) {
    if (Starts(words, "fix")) ChangeTree(words);
  }

  void Patch(Arguments words) {
    if (Starts(words, "commit") || Starts(words, "update") ||
        Starts(words, "rm")) {
      ChangeTree(words);
    }
  }

  void Link(Arguments words) {
    ChangeTree(words);
    if (words.empty() || std::ranges::any_of(words, [&](const Argument& word) {
          return FolderOf(word) == project_.root();
        })) {
      AddTo(draft_.files().PackageIn(project_.root()), kLinkEvents);
    }
  }

  void Rebuild(Arguments words) {
    Hold();
    if (project_.global()) return;
    const auto named = [&](const Package* package) {
      return package != nullptr &&
             (words.empty() ||
              std::ranges::any_of(words, [&](const Argument& word) {
                const absl::string_view name = ParsePackageSpec(word.text).name;
                return name.empty() || name == package->WorkspaceName() ||
                       name == BaseName(package->directory);
              }));
    };
    const Package* root = draft_.files().PackageIn(project_.root());
    if (named(root)) AddTo(root, "preinstall install postinstall");
    for (const Package* member : project_.AllMembers()) {
      if (draft_.Spend(words.size()) && named(member))
        AddTo(member, kLinkEvents);
    }
  }

  void Pack(Arguments words) { AddToFolders(words, kPackEvents); }
  void Publish(Arguments words) { AddToFolders(words, kPublishEvents); }

  void Stage(Arguments words) {
    if (Starts(words, "publish")) Publish(words.subspan(1));
  }

  void Cache(Arguments words) {
    if (Starts(words, "add")) AddToFolders(words.subspan(1), "prepare");
  }

  void Diff(Arguments /*words*/) {
    std::vector<Argument> specs = {{project_.root()}, {"."}};
    for (const Flag& flag : line_.flags) {
      if (flag.name == "diff") specs.push_back(flag.value);
    }
    AddToFolders(specs, "prepare");
  }

  void Version(Arguments words) {
    if (words.empty()) return;
    for (const Package* package : project_.Targets()) {
      AddTo(package, "preversion version postversion");
    }
    if (project_.SelectsMembers()) ChangeTree(words);
  }

  void Explore(Arguments words) {
    if (words.empty()) return;
    const std::optional<std::string> joined =
        draft_.JoinAsText(words.subspan(1));
    if (!joined) return;
    const std::string text(absl::StripAsciiWhitespace(*joined));
    draft_.AddExec(text.empty() ? "sh" : text,
                   absl::StrCat(project_.root(), "/node_modules",
                                CleanPath(absl::StrCat("/", words[0].text))));
  }

  // These start an editor or a browser, which is for the guard to judge.
  void OnlySettings(Arguments /*words*/) {}

 private:
  static bool Starts(Arguments words, absl::string_view word) {
    return !words.empty() && (words[0].dynamic || words[0].text == word);
  }

  std::string FolderOf(const Argument& spec) const {
    return CleanPath(
        JoinPath(project_.directory(), absl::StripPrefix(spec.text, "file:")));
  }

  void AddTo(const Package* package, absl::string_view events) {
    if (package != nullptr && scripts_on_)
      draft_.AddLifecycle(*package, events);
  }

  // For each of the specifiers that is a folder, or else for the project.
  void AddToFolders(Arguments specs, absl::string_view events) {
    const Argument here[] = {{"."}};
    for (const Argument& spec : specs.empty() ? here : specs) {
      if (spec.text == "." && project_.SelectsMembers()) {
        for (const Package* member : project_.Targets()) AddTo(member, events);
      } else if (spec.text == ".") {
        AddTo(
            draft_.RequirePackage(draft_.files().PackageIn(project_.directory())
                                      ? project_.directory()
                                      : project_.root()),
            events);
      } else if (!ParsePackageSpec(spec.text).name.empty()) {
        continue;
      } else if (const Package* package =
                     draft_.files().PackageIn(FolderOf(spec))) {
        AddTo(package, events);
      } else {
        Hold();  // A repository is installed before it is packed.
      }
    }
  }

  void Hold() {
    std::optional<bool> ignore_scripts;
    if (line_.Find("ignore-scripts") != nullptr || !scripts_on_) {
      ignore_scripts = !scripts_on_;
    }
    HoldInstallScripts(draft_, ignore_scripts);
    if (scripts_on_ && !project_.IsOn("ignore-extension")) {
      RefuseFiles(draft_, project_.root(),
                  ".npm-extension.cjs .npm-extension.mjs");
    }
  }

  Script DefaultScript(const Package& package, absl::string_view name) {
    if (name == "restart") return {"npm stop --if-present && npm start"};
    if (name == "env") return {"env"};
    if (name == "install" && package.manifest.Find(name) &&
        draft_.files().Is(FileType::kRegular,
                          JoinPath(package.directory, "binding.gyp"))) {
      return {"node-gyp rebuild"};
    }
    return name == "start" ? DefaultStart(draft_, package) : Script();
  }

  void RunScript(absl::string_view name, Arguments arguments) {
    for (const Package* package : project_.Targets()) {
      const Script* script = package->manifest.Find(name);
      Script fallback;
      if (script == nullptr || script->body.empty()) {
        fallback = DefaultScript(*package, name);
        if (!fallback.body.empty()) script = &fallback;
      }
      if (script != nullptr) {
        draft_.AddScript(*package, name, *script, arguments, QuoteAsNpm,
                         scripts_on_);
      } else if (!project_.IsOn("if-present")) {
        draft_.MissingScript(*package, name);
      }
    }
  }

  Draft& draft_;
  const CommandLine& line_;
  const NpmProject& project_;
  absl::string_view command_;
  bool scripts_on_;
};

struct NpmCommand {
  absl::string_view names;
  void (NpmCommands::*expand)(Arguments);
};

constexpr NpmCommand kNpmCommandModels[] = {
    {"run", &NpmCommands::Run},
    {"restart start stop test", &NpmCommands::RunNamesake},
    {"exec", &NpmCommands::Exec},
    {"init", &NpmCommands::Init},
    {"ci install install-ci-test install-test", &NpmCommands::Install},
    {"dedupe prune uninstall update", &NpmCommands::ChangeTree},
    {"audit", &NpmCommands::Audit},
    {"patch", &NpmCommands::Patch},
    {"link", &NpmCommands::Link},
    {"edit rebuild", &NpmCommands::Rebuild},
    {"pack", &NpmCommands::Pack},
    {"publish", &NpmCommands::Publish},
    {"stage", &NpmCommands::Stage},
    {"cache", &NpmCommands::Cache},
    {"diff", &NpmCommands::Diff},
    {"version", &NpmCommands::Version},
    {"explore", &NpmCommands::Explore},
    {"adduser bugs docs doctor find-dupes fund help login outdated repo view",
     &NpmCommands::OnlySettings},
};

// Whether the flags leave it known which package the call is about.
bool CheckNpmFlags(Draft& draft, const CommandLine& line) {
  bool known = true;
  for (const Flag& flag : line.flags) {
    if (IsRiskySetting(flag.name) &&
        (flag.name != "browser" || flag.value.text != "false")) {
      draft.RefuseSetting(flag.name, "a flag");
    }
    if (!IsModelledSetting(flag.name) &&
        !HasWord("call package prefix", flag.name))
      continue;
    if (flag.value.dynamic) {
      known = false;
    } else if (absl::StrContains(flag.value.text, "${")) {
      draft.Unreadable(absl::StrCat("npm replaces the variable in --",
                                    flag.name, " itself"));
    }
  }
  if (!line.unclear_flag.empty()) {
    draft.Unreadable(absl::StrCat("it is unclear whether --no-",
                                  line.unclear_flag,
                                  " takes the next word; put it last"));
  }
  if (line.may_have_more_flags) draft.Defer("an argument");
  return known;
}

}  // namespace

void ExpandNpm(Draft& draft, Arguments arguments) {
  const CommandLine line = ParseNpmArguments(arguments);
  if (!CheckNpmFlags(draft, line) || line.words.empty() || line.IsOn("usage") ||
      line.IsOn("version")) {
    return;
  }
  if (line.words[0].dynamic) return draft.Defer("the command");
  const std::string command = ResolveNpmCommand(line.words[0].text);
  if (command.empty()) {
    return draft.Unreadable(
        absl::StrCat("npm has no command ", line.words[0].text));
  }
  const Arguments words = Arguments(line.words).subspan(1);
  CheckNewSettings(draft, command, words);
  for (const NpmCommand& model : kNpmCommandModels) {
    if (!HasWord(model.names, command)) continue;
    const std::optional<std::string> directory = draft.Directory();
    if (!directory) return;
    const NpmProject project(draft, line, *directory);
    NpmCommands commands(draft, line, project, command);
    return (commands.*model.expand)(words);
  }
}

void ExpandNpx(Draft& draft, Arguments arguments) {
  ExpandNpm(draft, NpxAsNpm(arguments));
}

}  // namespace bailiff::scripts
