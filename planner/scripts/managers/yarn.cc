// Which Yarn will run is not known, so this plans what either Yarn 1 or a later
// one would start.

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/words/words.h"
#include "planner/scripts/dependencies.h"
#include "planner/scripts/managers/managers.h"
#include "planner/scripts/tools/tools.h"

namespace bailiff::scripts {
namespace {

constexpr FlagSyntax kYarnFlags = {
    .switches =
        "all binaries-only check-cache check-files disable-pnp emoji exact "
        "flat focus frozen-lockfile help ignore-engines ignore-optional "
        "ignore-platform ignore-scripts ignore-workspace-root-check immutable "
        "immutable-cache inline-builds interactive interlaced latest "
        "link-duplicates major minor no-default-rc no-git-tag-version "
        "no-lockfile no-node-version-check no-private non-interactive parallel "
        "patch peer prod pure-lockfile quiet recursive refresh-lockfile silent "
        "since skip-integrity-check strict-semver tilde top-level topological "
        "topological-dev update-checksums verbose worktree yes",
    .valued =
        "cache-folder cwd exclude filename from global-folder include jobs "
        "link-folder mode mutex network-concurrency network-timeout "
        "new-version out package pattern preferred-cache-folder",
    .letters =
        "B=binaries-only D=dev E=exact O=optional P=peer T=top-level "
        "W=ignore-workspace-root-check h=help i=interactive p=package q=quiet "
        "s=silent v=version y=yes",
};

constexpr FlagSyntax kForeachFlags = {
    .switches = kYarnFlags.switches,
    .valued = kYarnFlags.valued,
    .letters =
        "A=all R=recursive W=worktree i=interlaced j=jobs n=dry-run p=parallel "
        "t=topological v=verbose",
};

struct YarnCommand {
  absl::string_view names;
  absl::string_view events;
  bool installs = false;
};

constexpr YarnCommand kYarnCommands[] = {
    {"add import install remove unplug upgrade upgrade-interactive "
     "upgradeInteractive",
     "preinstall install postinstall prepublish prepare", true},
    {"global", "", true},
    {"pack", "prepack postpack"},
    {"publish",
     "preversion version postversion prepublish prepare prepublishOnly prepack "
     "postpack publish postpublish"},
    {"version", "preversion version postversion"},
    {"access audit autoclean bin cache check config generate-lock-entry "
     "generateLockEntry help info init licenses link list login logout "
     "outdated owner policies tag team unlink versions why",
     ""},
};

// To Yarn 1, these are the names of scripts.
constexpr YarnCommand kLaterYarnCommands[] = {
    {"dedupe rebuild up", "preinstall install postinstall", true},
    {"npm", "prepublish prepack postpack"},
    {"explain patch patch-commit plugin search set stage", ""},
};

const YarnCommand* FindYarnCommand(std::span<const YarnCommand> table,
                                   absl::string_view name) {
  for (const YarnCommand& command : table) {
    if (HasWord(command.names, name)) return &command;
  }
  return nullptr;
}

class Yarn {
 public:
  // `member` is set inside `yarn workspace` and `yarn workspaces`.
  explicit Yarn(Draft& draft, const Package* member = nullptr,
                bool one_of_many = false)
      : draft_(draft), member_(member), one_of_many_(one_of_many) {}

  void Expand(Arguments arguments) {
    draft_.passed_on()["manager"] = "yarn";
    Arguments words = ReadLeadingFlags(draft_, kYarnFlags, arguments, line_);
    if (words.empty()) {
      if (line_.IsOn("version") || line_.IsOn("help")) {
        Enter();
      } else {
        Manage("install", kYarnCommands[0], {});
      }
      return;
    }
    if (words[0].dynamic) return draft_.Defer("the command");
    const absl::string_view name = words[0].text;
    const Arguments rest = words.subspan(1);
    if (const YarnCommand* command = FindYarnCommand(kYarnCommands, name)) {
      Manage(name, *command, rest);
    } else if (HasWord("create dlx exec node workspace workspaces", name)) {
      Start(name, words);
    } else if (name == "run") {
      Run(ReadLeadingFlags(draft_, kYarnFlags, rest, line_));
    } else if (const YarnCommand* later =
                   FindYarnCommand(kLaterYarnCommands, name);
               later != nullptr && IsLaterYarn()) {
      Manage(name, *later, rest);
      if (const Package* package = draft_.files().PackageIn(home_)) {
        AddScriptIfPresent(draft_, *package, name, rest, QuoteAsNpm);
      }
    } else {
      Run(words);
    }
  }

 private:
  bool IsLaterYarn() {
    if (!Enter()) return false;
    const Package* root = draft_.files().PackageIn(root_);
    return draft_.files().Locate(JoinPath(root_, ".yarnrc.yml")) != nullptr ||
           (root != nullptr &&
            absl::StartsWith(root->manifest.package_manager, "yarn@") &&
            !absl::StartsWith(root->manifest.package_manager, "yarn@1."));
  }

  // Finds the project, and checks everything that Yarn loads from it.
  bool Enter() {
    const Flag* cwd = line_.Find("cwd");
    if (member_ != nullptr && cwd != nullptr)
      draft_.RefuseSetting("cwd", "a flag");
    const std::optional<std::string> directory =
        member_ != nullptr ? member_->directory : DirectoryAfter(draft_, cwd);
    if (!directory || *directory == directory_) return directory.has_value();
    directory_ = *directory;
    // From a folder that is no package, Yarn 1 searches by the text of --cwd.
    if (cwd != nullptr) draft_.RequirePackage(directory_);
    root_ = home_ = NearestPackageFolder(draft_, directory_);
    std::vector<std::string> folders = draft_.Ancestors(directory_);
    for (const std::string& folder : folders) {
      const Package* package = draft_.files().PackageIn(folder);
      if (package == nullptr) continue;
      const Packages members = MembersOf(*package);
      if (std::ranges::count(members, draft_.files().PackageIn(root_)) > 0)
        root_ = folder;
    }
    // Yarn reads its settings before it obeys --cwd.
    for (const std::string& start :
         {draft_.scope().host.home, draft_.call().directory.value_or("/")}) {
      for (std::string& folder : draft_.Ancestors(start)) {
        if (!IsWithin(directory_, folder)) folders.push_back(std::move(folder));
      }
    }
    for (const std::string& folder : folders) {
      draft_.CheckSettings(JoinPath(folder, ".npmrc"), SettingsFormat::kNpmrc);
      draft_.CheckSettings(JoinPath(folder, ".yarnrc"),
                           SettingsFormat::kYarnrc);
      draft_.CheckSettings(JoinPath(folder, ".yarnrc.yml"),
                           SettingsFormat::kYaml);
    }
    RefuseFiles(draft_, root_, ".env.yarn .pnp.cjs .pnp.js");
    return true;
  }

  Packages MembersOf(const Package& root) {
    const absl::StatusOr<Packages>& members =
        draft_.files().YarnMembersOf(root);
    return draft_.Check(members.status(), root.file) &&
                   draft_.Spend(8 * members->size())
               ? *members
               : Packages();
  }

  // The root and its members, which can have members of their own.
  Packages Everything() {
    const Package* root = draft_.files().PackageIn(root_);
    if (root == nullptr) return {};
    Packages all = {root};
    absl::flat_hash_set<const Package*> seen = {root};
    for (size_t i = 0; i < all.size(); ++i) {
      for (const Package* member : MembersOf(*all[i])) {
        if (draft_.Spend(1024) && seen.insert(member).second)
          all.push_back(member);
      }
    }
    return all;
  }

  void Manage(absl::string_view name, const YarnCommand& command,
              Arguments words) {
    ReadAllFlags(draft_, kYarnFlags, words, line_);
    if (!Enter()) return;
    if (name == "config") CheckNewSettings(draft_, name, line_.words);
    if (HasWord("policies set", name))
      JudgeFetch(draft_, "yarn", /*certain=*/true);
    if (name == "plugin") draft_.RefuseSetting("plugins");
    if (!command.installs) {
      const Package* package =
          command.events.empty() ? nullptr : draft_.RequirePackage(home_);
      if (package != nullptr) draft_.AddLifecycle(*package, command.events);
      return;
    }
    if (name == "install") draft_.RequirePackage(home_);
    const bool adds = name == "add" && home_ == root_;
    draft_.AddDependencies(root_, adds ? line_.words : Arguments());
    Install(command.events);
  }

  void Install(absl::string_view events) {
    const Packages all = Everything();
    AddInstall(draft_, line_, all, events);
    if (all.empty()) return;
    if (draft_.skipping() && IsLaterYarn()) {
      draft_.SkipByVariable(kYarnScriptsVariable, "false");
    }
    for (const std::string& built : all[0]->manifest.built) {
      const std::string package = built.substr(0, built.find('@', 1));
      if (IsListed(draft_.policy().install_scripts(), package)) continue;
      if (IsListed(draft_.policy().allow_setting(), "dependenciesMeta")) {
        draft_.MayUndoSkipping(absl::StrCat("dependenciesMeta of ", package),
                               all[0]->file);
        continue;
      }
      draft_.Deny(v1::SETTING_NOT_ALLOWED, all[0]->file,
                  absl::StrCat(
                      "dependenciesMeta makes Yarn run the install scripts of ",
                      package),
                  PolicyLine("packages", "install_scripts", package));
    }
  }

  // `words` starts with the command's name.
  void Start(absl::string_view name, Arguments words) {
    const Arguments rest =
        name == "node"
            ? words
            : ReadLeadingFlags(draft_, kYarnFlags, words.subspan(1), line_);
    if (!Enter() || rest.empty()) return;
    if (rest[0].dynamic) return draft_.Defer("the command");
    if (name == "node") {
      draft_.AddExec(rest, directory_);
    } else if (name == "exec") {
      // Later Yarns read the first word as shell text.
      draft_.AddExec(draft_.WithArguments(std::string(rest[0].text),
                                          rest.subspan(1), QuoteAsPnpm),
                     directory_);
    } else if (HasWord("create dlx", name)) {
      AddFetchedProgram(draft_, line_, rest, directory_, name == "create");
    } else if (member_ != nullptr) {
      draft_.Unreadable("one yarn workspace command is inside another");
    } else if (name == "workspace") {
      InMember(rest[0].text, rest.subspan(1));
    } else {
      InMembers(rest[0].text, rest);
    }
  }

  void InMember(absl::string_view name, Arguments words) {
    for (const Package* member : Everything()) {
      if (member->WorkspaceName() == name)
        return Yarn(draft_, member).Expand(words);
    }
    draft_.Unreadable(absl::StrCat("there is no workspace ", name));
  }

  // Filters are not followed: every member is planned.
  void InMembers(absl::string_view command, Arguments words) {
    if (command == "focus") return Install("preinstall install postinstall");
    if (!HasWord("foreach run", command)) return;
    if (draft_.RequirePackage(root_) == nullptr) return;
    if (command == "foreach")
      words = ReadLeadingFlags(draft_, kForeachFlags, words.subspan(1), line_);
    for (const Package* member : Everything()) {
      if (command == "run" && member->directory == root_) continue;
      if (draft_.Spend(64 * words.size()))
        Yarn(draft_, member, command == "foreach").Expand(words);
    }
  }

  void Run(Arguments words) {
    // Yarn 1 drops the first "--", and takes the flags before it as its own.
    const auto dashes = std::ranges::find_if(
        words, [](const Argument& word) { return word.text == "--"; });
    if (dashes != words.end()) {
      ReadAllFlags(draft_, kYarnFlags, words, line_);
      words = line_.words;
    }
    if (!Enter() || words.empty()) return;
    if (words[0].dynamic) return draft_.Defer("the script");
    const absl::string_view name = words[0].text;
    const Package* package =
        draft_.RequirePackage(line_.IsOn("top-level") ? root_ : home_);
    if (package == nullptr ||
        (one_of_many_ && IsCallingScript(draft_, *package, name)))
      return;
    const bool has_script = AddScriptIfPresent(draft_, *package, name,
                                               words.subspan(1), QuoteAsNpm);
    if (has_script ? !line_.IsOn("binaries-only") : one_of_many_) return;
    if (!absl::StrContains(name, ':'))
      return RunProgram(*package, name, words.subspan(1));
    // Later Yarns look for such a name in every member.
    bool found = false;
    for (const Package* member : Everything()) {
      found |= AddScriptIfPresent(draft_, *member, name, words.subspan(1),
                                  QuoteAsNpm);
    }
    if (!found) draft_.MissingScript(*package, name);
  }

  // Yarn runs only programs that dependencies installed, and by their full
  // path.
  void RunProgram(const Package& package, absl::string_view name,
                  Arguments arguments) {
    const auto text = [&](absl::string_view program) {
      return draft_.WithArguments(QuoteAsNpm(program), arguments, QuoteAsNpm);
    };
    std::vector<std::string> once_installed;
    for (const std::string& folder : {package.directory, root_}) {
      const std::string path =
          absl::StrCat(folder, "/node_modules/.bin/", name);
      if (draft_.files().Is(FileType::kRegular, path))
        return draft_.AddExec(
            text(draft_.scope().platform().has_cmd ? name : path),
            package.directory);
      once_installed.push_back(text(path));
    }
    draft_.MissingScript(package, name);
    if (name != "env")
      draft_.AddExec(text(name), package.directory, {}, once_installed);
  }

  Draft& draft_;
  const Package* member_;
  bool one_of_many_;
  CommandLine line_;
  std::string directory_;
  // The folder of the nearest package, and that of its workspace.
  std::string home_;
  std::string root_;
};

}  // namespace

void ExpandYarn(Draft& draft, Arguments arguments) {
  Yarn(draft).Expand(arguments);
}

}  // namespace bailiff::scripts
