#include "planner/scripts/install_scripts.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/utf8.h"
#include "base/words/words.h"
#include "planner/scripts/draft.h"
#include "planner/scripts/managers/settings.h"
#include "planner/scripts/project_files.h"
#include "policy/glob/glob.h"
#include "policy/rules/refusal.h"

namespace bailiff {
namespace scripts {
namespace {

// What a package manager runs for a dependency. With the last ones, pnpm and
// Yarn build a dependency that comes from a repository.
constexpr absl::string_view kDependencyEvents =
    "preinstall install postinstall preprepare prepare postprepare prepublish "
    "prepack postpack npm-install pnpm-install yarn-install";

// For these, npm runs the scripts of whatever folder the user named.
constexpr absl::string_view kCommandsOnFolders =
    "cache diff pack publish run run-script stage";

absl::string_view VariableOf(const ExecAttempt& attempt,
                             absl::string_view name) {
  for (absl::string_view entry : attempt.environment) {
    if (absl::ConsumePrefix(&entry, name) && absl::ConsumePrefix(&entry, "=")) {
      return entry;
    }
  }
  return "";
}

// pnpm 12 sets a trap for interrupts before the script.
bool IsTextOf(absl::string_view script, absl::string_view text) {
  return absl::ConsumeSuffix(&text, script) &&
         (text.empty() || absl::StartsWith(text, "trap "));
}

// The name in a registry's address is one that only the package's publisher can
// use. "%" stands for it, and "*" for one part of a path. A leading slash is
// the host's own.
constexpr absl::string_view kRegistryLayouts[] = {
    "%/-/*",           // npm's own, Verdaccio, Nexus
    "%/-/%-*",         // Artifactory and GitLab, for a name with a scope
    "%/-/*/*",         // Gitea
    "/download/%/*/*"  // GitHub Packages
};

bool IsRegistryAddressOf(absl::string_view written, absl::string_view name) {
  const std::string address =
      absl::StrReplaceAll(written, {{"%40", "@"}, {"%2f", "/"}, {"%2F", "/"}});
  if ((!absl::StartsWith(address, "https://") &&
       !absl::StartsWith(address, "http://")) ||
      address.find_first_of("?#\\") != address.npos ||
      absl::StrContains(address, "/.") ||
      absl::StrContains(absl::AsciiStrToLower(address), "/%2e")) {
    return false;
  }
  const std::vector<absl::string_view> parts = absl::StrSplit(address, '/');
  return std::ranges::any_of(kRegistryLayouts, [&](absl::string_view layout) {
    const bool whole = absl::ConsumePrefix(&layout, "/");
    const std::vector<std::string> wanted =
        absl::StrSplit(absl::StrReplaceAll(layout, {{"%", name}}), '/');
    // The scheme, nothing and the host come first.
    const size_t least = wanted.size() + 3;
    if (whole ? parts.size() != least : parts.size() < least) return false;
    const auto start = parts.end() - std::ssize(wanted);
    // "@other/name" ends in "/name" too, and what follows another package's
    // "/-/" is that one's affair.
    return (absl::StartsWith(name, "@") || !absl::StartsWith(start[-1], "@")) &&
           std::find(parts.begin(), start, "-") == start &&
           std::equal(wanted.begin(), wanted.end(), start,
                      [](const std::string& pattern, absl::string_view part) {
                        return StarMatches(pattern, part);
                      });
  });
}

// Names the package of a lifecycle script from where the package manager put it
// and took it from. Its package.json, and so npm_package_name, can say
// anything.
class DependencyNamer {
 public:
  DependencyNamer(const Scope& scope, const ExecAttempt& attempt,
                  const AddedPackages& added)
      : scope_(scope), attempt_(attempt), added_(added), files_(scope) {}

  // Empty if the script is the project's own.
  std::optional<std::string> Name() {
    // npm builds a repository by running another npm in a clone.
    if (const absl::string_view clones =
            VariableOf(attempt_, "_PACOTE_NO_PREPARE_");
        !clones.empty()) {
      const absl::string_view address = clones.substr(clones.rfind('\n') + 1);
      return std::string(address.substr(0, address.find('#')));
    }
    const std::string& directory = attempt_.working_directory;
    // Then it packs the clone, whose folder has a random name.
    if (absl::EndsWith(DirName(directory), "/_cacache/tmp"))
      return "git:prepare";
    const std::string inside =
        absl::StrCat("/", RelativeTo(directory, scope_.files.workspace()));
    const size_t at = inside.find("/node_modules/");
    if (at != inside.npos) {
      return NameInstalled(
          directory.substr(0, directory.size() - (inside.size() - at)),
          absl::string_view(inside).substr(at));
    }
    if (IsOwn(directory)) return std::nullopt;
    return NameLinked(directory);
  }

 private:
  // The package in `root` and the members of its workspace.
  Packages ProjectIn(const std::string& root) {
    Packages project;
    const auto add = [&](const absl::StatusOr<Packages>& members) {
      if (members.ok())
        project.insert(project.end(), members->begin(), members->end());
    };
    if (const Package* package = files_.PackageIn(root)) {
      project.push_back(package);
      add(files_.MembersOf(*package));
    }
    if (const SettingsFile* settings = files_.SettingsIn(
            JoinPath(root, "pnpm-workspace.yaml"), SettingsFormat::kYaml)) {
      add(files_.PnpmMembersOf(root, settings));
    }
    return project;
  }

  bool IsOwn(const std::string& directory) {
    const absl::string_view started_in = VariableOf(attempt_, "INIT_CWD");
    const bool linked = !VariableOf(attempt_, "npm_package_resolved").empty();
    // Only npm runs the scripts of a folder that it merely links to.
    if (!absl::EndsWith(VariableOf(attempt_, "npm_execpath"), "npm-cli.js") &&
        !linked) {
      return IsWithin(directory, scope_.files.workspace()) ||
             IsWithin(started_in, directory);
    }
    if (HasWord(kCommandsOnFolders, VariableOf(attempt_, "npm_command")))
      return true;
    const std::string root = Root();
    if (directory == root) return true;
    const Packages project = ProjectIn(root);
    return std::ranges::any_of(project, [&](const Package* own) {
      return files_.RealPathOf(own->directory) == directory;
    });
  }

  std::string Root() {
    const absl::string_view root =
        VariableOf(attempt_, "npm_config_local_prefix");
    return IsAbsolute(root) ? files_.RealPathOf(std::string(root))
                            : scope_.files.workspace();
  }

  // By the name under which the project asks for the folder, or else by path.
  std::string NameLinked(const std::string& directory) {
    for (const Package* own : ProjectIn(Root())) {
      for (const auto& [name, spec] : own->manifest.dependencies) {
        if (spec.find_first_of("/:.") != spec.npos &&
            CleanPath(
                JoinPath(own->directory, absl::StripPrefix(spec, "file:"))) ==
                directory) {
          return name;
        }
      }
    }
    return absl::StrCat("file:", files_.Display(directory));
  }

  // `path` starts with "/node_modules/".
  std::string NameInstalled(const std::string& root, absl::string_view path) {
    std::vector<absl::string_view> chain =
        absl::StrSplit(path, "/node_modules/", absl::SkipEmpty());
    absl::string_view origin = VariableOf(attempt_, "npm_package_resolved");
    if (origin == "null" || origin == "undefined") origin = "";
    const absl::string_view name = chain.empty() ? path : chain.back();
    bool from_registry = IsRegistryAddressOf(origin, name);
    if (chain.size() > 1 && absl::ConsumePrefix(&chain[0], ".pnpm/")) {
      // pnpm's folder is NAME@VERSION only for a package from a registry.
      origin = chain[0];
      const bool same = absl::ConsumePrefix(
          &origin,
          absl::StrCat(absl::StrReplaceAll(chain[1], {{"/", "+"}}), "@"));
      from_registry =
          same && !origin.empty() && absl::ascii_isdigit(origin[0]) &&
          absl::StrContains(origin.substr(0, origin.find_first_of("+_")), '.');
      chain.erase(chain.begin());
    } else if (chain.size() > 1 && absl::StartsWith(chain[0], ".store/")) {
      chain.erase(chain.begin());
    }
    // A package can bundle a folder of any name, with any record of its origin.
    if (chain.size() != 1) return absl::StrJoin(chain, ">");
    if (from_registry || IsDeclared(root, name, origin))
      return std::string(name);
    // A dependency can ask for anything under any name.
    return absl::StrCat(name, "@", origin.empty() ? "unknown" : Tidy(origin));
  }

  // Whether the project itself chose what this name stands for.
  bool IsDeclared(const std::string& root, absl::string_view name,
                  absl::string_view origin) {
    const bool stored =
        absl::StrContains(attempt_.working_directory, "/.pnpm/") ||
        absl::StrContains(attempt_.working_directory, "/.store/");
    if (const auto added = added_.find(root);
        added != added_.end() && !stored &&
        std::ranges::count(added->second, name) > 0) {
      return true;
    }
    for (const Package* own : ProjectIn(root.empty() ? "/" : root)) {
      const auto declared = own->manifest.dependencies.find(name);
      if (declared == own->manifest.dependencies.end()) continue;
      // Only the root is sure to get the top folder of that name.
      if (own->directory == root && !stored) return true;
      const absl::string_view file =
          BaseName(absl::StripPrefix(declared->second, "file:"));
      if (absl::StartsWith(declared->second, "file:") &&
          (origin == absl::StrCat("file:", CleanPath(JoinPath(
                                               own->directory,
                                               declared->second.substr(5)))) ||
           (absl::StartsWith(origin, "file+") &&
            !absl::StrContains(origin, "node_modules") &&
            absl::EndsWith(origin, absl::StrCat("+", file))))) {
        return true;
      }
    }
    return false;
  }

  // Without credentials, a commit, or the workspace's path.
  std::string Tidy(absl::string_view origin) const {
    if (absl::ConsumePrefix(&origin, "file:"))
      return absl::StrCat("file:", files_.Display(origin));
    std::string address(origin.substr(0, origin.find_first_of("?#")));
    if (const size_t host = address.find("://"); host != address.npos) {
      const size_t at = address.rfind('@', address.find('/', host + 3));
      if (at != address.npos && at > host)
        address.erase(host + 3, at - host - 2);
    }
    return address;
  }

  const Scope& scope_;
  const ExecAttempt& attempt_;
  const AddedPackages& added_;
  ProjectFiles files_;
};

// A star in the policy stands for part of a name, and not for an origin or for
// what a package bundles, unless the pattern spells those out.
bool PermitsInstallScripts(const v1::PackagePolicy& policy,
                           absl::string_view package) {
  const auto marks = [](absl::string_view text) {
    return std::ranges::count(text, '>') +
           (text.find_first_of("@:", 1) != text.npos ? 1 : 0);
  };
  return std::ranges::any_of(
      policy.install_scripts(), [&](const std::string& pattern) {
        return pattern == "*" || (marks(pattern) == marks(package) &&
                                  NameMatches(pattern, package));
      });
}

// Whether `dependenciesMeta` asks for it, which was judged as Yarn started.
bool IsBuiltByYarn(const Scope& scope, const ExecAttempt& attempt) {
  const std::string root(VariableOf(attempt, "PROJECT_CWD"));
  ProjectFiles files(scope);
  const Package* project = IsAbsolute(root) ? files.PackageIn(root) : nullptr;
  return project != nullptr &&
         std::ranges::any_of(project->manifest.built, [&](const auto& built) {
           return absl::EndsWith(
               attempt.working_directory,
               absl::StrCat("/node_modules/",
                            built.substr(0, built.find('@', 1))));
         });
}

// The settings that an outer package manager, or anything else, passed on.
Variables InheritedSettings(const ExecAttempt& attempt) {
  Variables settings;
  for (absl::string_view entry : attempt.environment) {
    constexpr absl::string_view kPrefix = "npm_config_";
    if (!absl::StartsWithIgnoreCase(entry, kPrefix)) continue;
    const std::pair<absl::string_view, absl::string_view> setting =
        absl::StrSplit(entry.substr(kPrefix.size()), absl::MaxSplits('=', 1));
    if (!setting.second.empty()) {
      settings[AsEnvironmentKey(setting.first)] = std::string(setting.second);
    }
  }
  return settings;
}

}  // namespace
}  // namespace scripts

std::optional<InstallScript> RecognizeInstallScript(
    const Scope& scope, const ExecAttempt& attempt,
    const AddedPackages& added) {
  using scripts::VariableOf;
  if (attempt.argv.size() != 3 || attempt.argv[1] != "-c" ||
      !HasWord(scripts::kDependencyEvents,
               VariableOf(attempt, "npm_lifecycle_event"))) {
    return std::nullopt;
  }
  // The variables reach every descendant, but the text is the first shell's.
  const absl::string_view script = VariableOf(attempt, "npm_lifecycle_script");
  if (!script.empty() && !scripts::IsTextOf(script, attempt.argv[2])) {
    return std::nullopt;
  }
  const std::optional<std::string> package =
      scripts::DependencyNamer(scope, attempt, added).Name();
  if (!package) return std::nullopt;
  return InstallScript{.package = ToValidUtf8(*package),
                       .permitted = scripts::PermitsInstallScripts(
                           scope.policy.settings().packages(), *package)};
}

std::optional<v1::Refusal> RefuseUnskippedScript(const Scope& scope,
                                                 const ExecAttempt& attempt,
                                                 const AddedPackages& added) {
  using scripts::VariableOf;
  const std::string& folder = attempt.working_directory;
  if (!absl::StrContains(folder, "/node_modules/") ||
      !HasWord("preinstall install postinstall",
               VariableOf(attempt, "npm_lifecycle_event")) ||
      DirName(VariableOf(attempt, "npm_package_json")) != folder ||
      scripts::IsBuiltByYarn(scope, attempt)) {
    return std::nullopt;
  }
  const std::optional<std::string> name =
      scripts::DependencyNamer(scope, attempt, added).Name();
  if (!name || scripts::PermitsInstallScripts(
                   scope.policy.settings().packages(), *name)) {
    return std::nullopt;
  }
  return MakeRefusal(
      v1::SETTING_NOT_ALLOWED,
      absl::StrCat("the install script of ", EscapeForDisplay(*name),
                   " is not allowed, and could not be skipped"),
      scripts::PolicyLine("packages", "install_scripts", *name));
}

ScriptCallCheck CheckScriptCall(const Scope& scope, absl::string_view program,
                                const ExecAttempt& attempt,
                                std::span<const CompiledRule* const> rules) {
  std::vector<Argument> arguments;
  for (size_t i = 1; i < attempt.argv.size(); ++i)
    arguments.push_back({attempt.argv[i]});
  const Variables inherited = scripts::InheritedSettings(attempt);
  Variables environment;
  for (const absl::string_view entry : attempt.environment) {
    environment.insert(std::pair<std::string, std::string>(
        absl::StrSplit(entry, absl::MaxSplits('=', 1))));
  }
  Expansion expansion =
      ScriptExpander(scope).Expand({.program = program,
                                    .arguments = arguments,
                                    .directory = attempt.working_directory,
                                    .rules = rules,
                                    .inherited = &inherited,
                                    .guarded = true,
                                    .starting = &environment});
  ScriptCallCheck check{.added = std::move(expansion.added),
                        .notes = std::move(expansion.notes)};
  for (ScriptProblem& problem : expansion.problems) {
    if (problem.verdict >
        (check.problem ? check.problem->verdict : v1::ALLOW)) {
      check.problem = std::move(problem);
    }
  }
  for (ScriptRun& run : expansion.runs) {
    if (!run.text.empty()) check.shells.push_back(std::move(run.text));
    for (std::string& text : run.older_texts)
      check.shells.push_back(std::move(text));
  }
  return check;
}

}  // namespace bailiff
