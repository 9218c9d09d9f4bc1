#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/words/words.h"
#include "planner/scripts/dependencies.h"
#include "planner/scripts/managers/managers.h"
#include "planner/scripts/managers/settings.h"
#include "planner/scripts/tools/tools.h"
#include "re2/re2.h"

namespace bailiff::scripts {
namespace {

constexpr FlagSyntax kPnpmFlags = {
    .switches =
        "aggregate-output bail bare batch changeset check compatible "
        "exclude-peers fail-if-no-match fix frozen-lockfile global help "
        "if-present ignore-registry-errors ignore-scripts ignore-unfixable "
        "ignore-workspace include-github-actions include-workspace-root "
        "interactive latest legacy only-projects parallel pending prod quiet "
        "recursive report-summary reporter-hide-prefix resolution-only reverse "
        "runtime save-catalog sequential shell-mode silent "
        "skip-manifest-obfuscation sort split stream table update-checksums "
        "use-stderr verbose workspace workspace-root yes",
    .valued =
        "allow-build bump changed-files-ignore-pattern dir filter filter-prod "
        "format ignore out package reporter resume-from sbom-authors "
        "sbom-spec-version sbom-supplier search-limit sort-by store-dir "
        "summary test-pattern workspace-concurrency",
    .letters =
        "C=dir D=save-dev E=save-exact F=filter L=latest O=save-optional "
        "P=prod S=save c=shell-mode f=force g=global h=help i=interactive "
        "r=recursive s=silent v=version w=workspace-root y=yes",
};

constexpr absl::string_view kPnpmInstalls =
    "add approve-builds ci clean-install dedupe deploy dislink fetch i ic "
    "import install install-clean install-test it link ln patch-commit "
    "patch-remove prune rb rebuild remove rm un uni uninstall unlink up update "
    "upgrade";
constexpr absl::string_view kPnpmInstallEvents =
    "pnpm:devPreinstall preinstall install postinstall prepublish preprepare "
    "prepare postprepare";

constexpr absl::string_view kPnpmOtherCommands =
    "audit bin c cache cat-file cat-index completion config doctor env "
    "find-hash get help ignored-builds init la licenses list ll ls outdated "
    "pack patch publish restart root self-update server set setup store why";

// In pnpm 11 and later. A script of the same name runs in their place.
constexpr absl::string_view kLaterPnpmCommands =
    "catalog change clean fund lane peers purge sbom";

constexpr absl::string_view kPassedToNpm =
    "access adduser bugs deprecate dist-tag docs edit find home info issues "
    "login logout owner ping prefix profile pkg repo s se search set-script "
    "show star stars team token unpublish unstar v version view whoami xmas";

class Pnpm {
 public:
  explicit Pnpm(Draft& draft) : draft_(draft) {}

  void Expand(Arguments arguments) {
    Arguments words = ReadLeadingFlags(draft_, kPnpmFlags, arguments, line_);
    if (!words.empty() && words[0].text == "pm") words = words.subspan(1);
    if (!words.empty() && HasWord("m multi recursive", words[0].text)) {
      line_.flags.push_back({"recursive", {"true"}});
      words = ReadLeadingFlags(draft_, kPnpmFlags, words.subspan(1), line_);
    }
    if (words.empty()) {
      Enter();
    } else if (words[0].dynamic) {
      draft_.Defer("the command");
    } else if (HasWord(kPassedToNpm, words[0].text)) {
      std::vector<Argument> call = {{"npm"}};
      call.insert(call.end(), arguments.begin(), arguments.end());
      draft_.AddWords(call);
    } else {
      Command(words[0].text, words.subspan(1));
      if (draft_.skipping()) SkipInEmulator();
    }
  }

 private:
  // pnpm's own shell is no exec, so the guard would not see a script start.
  void SkipInEmulator() {
    if (const Flag* flag = line_.Find("shell-emulator")) {
      if (flag->value.text != "false") {
        draft_.MayUndoSkipping(flag->name, "a flag");
      }
      return;
    }
    if (const Variables* environment = draft_.call().starting) {
      for (const auto& [name, value] : *environment) {
        emulator_ |=
            value == "true" && SettingOfVariable(name) == "shell-emulator";
      }
    }
    if (!emulator_) return;
    draft_.SkipByVariable("pnpm_config_shell_emulator", "false");
    // pnpm 10 does not obey that, and can only skip every script or none.
    if (draft_.policy().install_scripts().empty() && !dependency_scripts_on_ &&
        line_.Find("ignore-dep-scripts") == nullptr) {
      draft_.SkipByVariable("npm_config_ignore_dep_scripts", "true");
    } else {
      draft_.MayUndoSkipping("shellEmulator", "in pnpm 10");
    }
  }

  bool HasProgram(absl::string_view name) {
    return std::ranges::any_of(std::array{&home_, &root_}, [&](const auto* in) {
      return draft_.files().Is(FileType::kRegular,
                               absl::StrCat(*in, "/node_modules/.bin/", name));
    });
  }

  void Command(absl::string_view command, Arguments words) {
    const bool manages =
        HasWord(kPnpmInstalls, command) || HasWord(kPnpmOtherCommands, command);
    if (manages) {
      ReadAllFlags(draft_, kPnpmFlags, words, line_);
    } else if (HasWord("create dlx exec run run-script", command)) {
      words = ReadLeadingFlags(draft_, kPnpmFlags, words, line_);
    }
    if (!Enter()) return;
    if (manages) {
      Manage(command, line_.words);
    } else if (HasWord("create dlx", command)) {
      AddFetchedProgram(draft_, line_, words, directory_, command == "create");
    } else if (command == "exec") {
      Exec(words);
    } else if (!HasWord("run run-script", command)) {
      if (Run(HasWord("t tst", command) ? "test" : command, words,
              /*or_program=*/true) ||
          (HasWord(kLaterPnpmCommands, command) && !HasProgram(command)))
        return;
      std::vector<Argument> call = {{command}};
      call.insert(call.end(), words.begin(), words.end());
      Exec(call);
    } else if (!words.empty()) {
      if (words[0].dynamic) return draft_.Defer("the script");
      Run(words[0].text, words.subspan(1), /*or_program=*/false);
    }
  }

  void Manage(absl::string_view command, Arguments words) {
    // Only `run` and `exec` leave the root out of a recursive command.
    with_root_ |= Filters().empty();
    CheckNewSettings(draft_, command == "c" ? "config" : command, words);
    if (HasWord(kPnpmInstalls, command)) {
      if (words.empty() && workspace_ == nullptr && !line_.IsOn("global")) {
        draft_.RequirePackage(home_);
      }
      // Adding or removing a dependency runs the hooks too.
      AddInstall(draft_, line_, Everything(), kPnpmInstallEvents);
      if (HasWord("install-test it", command)) Run("test", {}, false);
    } else if (command == "restart") {
      for (const char* script : {"stop", "restart", "start"})
        Run(script, words, false);
    } else if (HasWord("env self-update", command)) {
      JudgeFetch(draft_, command == "env" ? "node" : "pnpm", /*certain=*/true);
    } else if (HasWord("pack publish", command)) {
      const Package* named =
          words.empty() ? nullptr
                        : draft_.files().PackageIn(
                              CleanPath(JoinPath(directory_, words[0].text)));
      for (const Package* package : named ? Packages{named} : Targets()) {
        draft_.AddLifecycle(*package,
                            command == "pack"
                                ? "prepack prepare postpack"
                                : "prepublishOnly prepublish prepack prepare "
                                  "postpack publish postpublish");
      }
    }
  }

  // Finds the project, and checks everything that pnpm loads from it.
  bool Enter() {
    draft_.passed_on()["manager"] = "pnpm";
    const std::optional<std::string> directory =
        DirectoryAfter(draft_, line_.Find("dir"));
    if (!directory) return false;
    directory_ = *directory;
    root_ = home_ = NearestPackageFolder(draft_, directory_);
    for (const std::string& folder : draft_.Ancestors(directory_)) {
      if (line_.IsOn("ignore-workspace")) break;
      workspace_ = draft_.CheckSettings(JoinPath(folder, "pnpm-workspace.yaml"),
                                        SettingsFormat::kYaml);
      if (workspace_ == nullptr) continue;
      root_ = folder;
      Follow(workspace_);
      break;
    }
    if (line_.IsOn("workspace-root")) home_ = directory_ = root_;
    Follow(draft_.CheckSettings(JoinPath(draft_.scope().host.home, ".npmrc"),
                                SettingsFormat::kNpmrc));
    CheckFolder(root_);
    if (home_ != root_) CheckFolder(home_);
    if (directory_ != home_ && directory_ != root_) CheckFolder(directory_);
    return true;
  }

  void Follow(const SettingsFile* settings) {
    if (settings == nullptr) return;
    for (const Setting& setting : settings->followed) {
      const bool off = !setting.values.empty() && setting.values[0] == "false";
      with_root_ |= setting.key == "include-workspace-root";
      emulator_ |= setting.key == "shell-emulator" && !off;
      dependency_scripts_on_ |= setting.key == "ignore-dep-scripts" && off;
    }
  }

  void CheckFolder(const std::string& folder) {
    Follow(draft_.CheckSettings(JoinPath(folder, ".npmrc"),
                                SettingsFormat::kNpmrc));
    RefuseFiles(
        draft_, folder,
        ".pnpmfile.cjs .pnpmfile.mjs .pnp.cjs package.json5 package.yaml");
    const Package* package = draft_.files().PackageIn(folder);
    if (package == nullptr ||
        !draft_.Spend(1024 * package->manifest.pnpm_keys.size()))
      return;
    for (const std::string& key : package->manifest.pnpm_keys) {
      if (!IsHarmlessSetting(FromCamelCase(key), ""))
        draft_.RefuseSetting(key, package->file);
    }
    // Or else pnpm would fetch that release of itself and run it.
    if (absl::StartsWith(package->manifest.package_manager, "pnpm@") &&
        !absl::c_linear_search(draft_.policy().fetch(), "pnpm")) {
      draft_.SetVariable("npm_config_manage_package_manager_versions", "false");
      draft_.SetVariable("pnpm_config_pm_on_fail", "ignore");
    }
  }

  // The root and every member. Without a workspace, pnpm's recursive commands
  // take every package beneath the directory.
  Packages Everything(bool recursive = false) {
    Packages all;
    for (const std::string& folder : {root_, home_}) {
      const Package* package = draft_.files().PackageIn(folder);
      if (package != nullptr && (all.empty() || all[0] != package))
        all.push_back(package);
    }
    if (workspace_ == nullptr && !recursive && !line_.IsOn("recursive"))
      return all;
    const absl::StatusOr<Packages>& members = draft_.files().PnpmMembersOf(
        workspace_ ? root_ : directory_, workspace_);
    if (!draft_.Check(members.status(),
                      workspace_ ? workspace_->file : directory_))
      return all;
    for (const Package* member : *members) {
      if (member->directory != root_ && member->directory != home_)
        all.push_back(member);
    }
    return all;
  }

  std::vector<absl::string_view> Filters() const {
    std::vector<absl::string_view> filters;
    for (const Flag& flag : line_.flags) {
      if (HasWord("filter filter-prod", flag.name))
        filters.push_back(flag.value.text);
    }
    return filters;
  }

  bool Recursive() const {
    return line_.IsOn("recursive") || line_.IsOn("parallel") ||
           !Filters().empty();
  }

  Packages Targets() {
    if (!Recursive()) {
      const Package* package = draft_.RequirePackage(home_);
      return package == nullptr ? Packages() : Packages{package};
    }
    const Packages all = Everything(/*recursive=*/true);
    Packages targets = FilterPackages(draft_, all, Filters(), directory_);
    const bool with_root = with_root_ || line_.IsOn("include-workspace-root") ||
                           line_.IsOn("workspace-root");
    const Package* root = draft_.files().PackageIn(root_);
    if (Filters().empty() && workspace_ != nullptr && !with_root &&
        all.size() > 1) {
      std::erase(targets, root);
    } else if (with_root && root != nullptr &&
               std::ranges::count(targets, root) == 0) {
      targets.push_back(root);
    }
    if (targets.empty())
      draft_.Unreadable("no workspace matches what pnpm was given");
    return targets;
  }

  // "/build:.*/" names every script that it matches.
  std::vector<absl::string_view> ScriptsNamed(const Package& package,
                                              absl::string_view name) {
    absl::string_view source = name;
    if (package.manifest.Find(name) != nullptr ||
        !absl::ConsumePrefix(&source, "/") ||
        !absl::ConsumeSuffix(&source, "/")) {
      return {name};
    }
    const RE2 pattern(std::string(source), RE2::Quiet);
    std::vector<absl::string_view> names = package.manifest.ScriptNames();
    draft_.Spend(64 * (names.size() + 64 * source.size()));
    std::erase_if(names, [&](absl::string_view script) {
      return pattern.ok() && !RE2::PartialMatch(std::string(script), pattern);
    });
    return names;
  }

  // False if a program of that name runs for want of a script.
  bool Run(absl::string_view name, Arguments arguments, bool or_program) {
    const Packages targets = Targets();
    bool found = targets.empty();
    for (const Package* package : targets) {
      for (absl::string_view script : ScriptsNamed(*package, name)) {
        found |= (Recursive() && IsCallingScript(draft_, *package, script)) ||
                 AddScriptIfPresent(draft_, *package, script, arguments,
                                    QuoteAsPnpm);
      }
    }
    if (found || line_.IsOn("if-present")) return true;
    if (or_program && !Recursive() && !HasWord("start test", name))
      return false;
    draft_.MissingScript(*targets[0], name);
    return true;
  }

  void Exec(Arguments words) {
    if (words.empty()) return;
    std::vector<std::string> folders;
    for (const Package* package : Recursive() ? Targets() : Packages()) {
      folders.push_back(package->directory);
    }
    if (!Recursive()) folders.push_back(directory_);
    for (const std::string& folder : folders) {
      if (!line_.IsOn("shell-mode")) {
        draft_.AddExec(words, folder);
      } else if (const std::optional<std::string> text =
                     draft_.JoinAsText(words)) {
        draft_.AddExec(*text, folder);
      }
    }
  }

  Draft& draft_;
  CommandLine line_;
  std::string directory_;
  // The folder of the nearest package, and that of its workspace.
  std::string home_;
  std::string root_;
  const SettingsFile* workspace_ = nullptr;
  bool with_root_ = false;
  bool emulator_ = false;
  bool dependency_scripts_on_ = false;
};

}  // namespace

void ExpandPnpm(Draft& draft, Arguments arguments) {
  Pnpm(draft).Expand(arguments);
}

void ExpandPnpx(Draft& draft, Arguments arguments) {
  std::vector<Argument> call = {{"dlx"}};
  call.insert(call.end(), arguments.begin(), arguments.end());
  ExpandPnpm(draft, call);
}

}  // namespace bailiff::scripts
