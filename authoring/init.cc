#include "authoring/init.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/words/words.h"
#include "policy/glob/glob.h"

namespace bailiff::authoring {
namespace {

constexpr size_t kMostProjectFileBytes = 8 << 20;

// Lists are separated by spaces.
struct BuildSystem {
  // Globs for names at the top of the workspace, or in its folder of tests.
  absl::string_view files;
  absl::string_view id;
  absl::string_view programs;
  absl::string_view subcommands;
  absl::string_view argv_match;
  // It is often the project's own copy, as ./gradlew or in a virtual
  // environment.
  bool in_workspace = false;
  // Programs of which each gets a rule if one of `files` mentions it.
  absl::string_view tools;
  // Policy text that follows the rule.
  absl::string_view more;
};

constexpr absl::string_view kPythonFiles =
    "pyproject.toml setup.py setup.cfg requirements*.txt Pipfile tox.ini "
    "pytest.ini conftest.py noxfile.py manage.py test*.py *_test.py";

constexpr BuildSystem kBuildSystems[] = {
    {.files = kPythonFiles,
     .id = "python",
     .programs = "python python3 python3.*",
     .argv_match = R"((-[A-Zuv]\S* )*(-m (pytest|unittest|venv|pip|coverage|)"
                   R"(build|mypy|ruff)|[^- ][^ ]*\.py)( .*)?)",
     .in_workspace = true},
    {.files = kPythonFiles,
     .id = "python-tools",
     .programs = "pytest pip pip3",
     .in_workspace = true,
     .tools = "tox nox coverage mypy pyright ruff black isort flake8 pylint",
     .more =
         R"(rule { verdict: ALLOW program: ["source", "."] argv_match: "[^ ]*/bin/activate" }
rule { verdict: ALLOW program: "deactivate" }
env { allow_set: "PYTHONPATH" }
)"},
    {"uv.lock", "uv", "uv", "run sync lock build"},
    {"poetry.lock", "poetry", "poetry", "run install lock build check"},
    {"Makefile makefile GNUmakefile", "make", "make"},
    {"CMakeLists.txt", "cmake", "cmake ctest ninja make"},
    {"meson.build", "meson", "meson ninja"},
    {"justfile Justfile", "just", "just"},
    {"MODULE.bazel WORKSPACE WORKSPACE.bazel", "bazel", "bazel bazelisk",
     "build test run query"},
    {"Cargo.toml", "cargo", "cargo",
     "build check test run bench doc fmt clippy fetch"},
    {"go.mod", "go", "go", "build test run vet fmt generate mod"},
    {"pom.xml", "maven", "mvn mvnw", "", "", true},
    {"build.gradle build.gradle.kts settings.gradle*", "gradle",
     "gradle gradlew", "", "", true},
    {"Gemfile Rakefile", "ruby", "bundle rake rspec"},
    {"composer.json", "php", "composer phpunit", "", "", true},
    {"*.sln *.csproj", "dotnet", "dotnet", "build test run restore"},
};

constexpr absl::string_view kDraftStart =
    R"(# A first policy for this project. What no rule allows is refused.
# Build tools and tests run the project's own code, so they may start anything:
# it is the sandbox that confines them.
version: 1

# ls, grep, git status and the other commands that only read.
extends: "builtin:read-only"
files {
  read_only_workspace: false
  toolchains: true            # those that your PATH finds under your home
  keep_private_folders: true  # so that build caches last
}

rule {
  id: "basic-tools"
  verdict: ALLOW
  program: [
    "mkdir", "touch", "cp", "mv", "rm", "rmdir", "ln", "chmod", "mktemp", "tee",
    "sed", "patch", "tar", "gzip", "gunzip", "zip", "unzip", "kill"
  ]
}
rule {
  id: "git-change"
  verdict: ALLOW
  program: "git"
  subcommand: [
    "add", "rm", "mv", "restore", "reset", "commit", "checkout", "switch",
    "branch", "tag", "stash", "merge", "rebase", "cherry-pick", "revert",
    "apply", "clean"
  ]
  may_run: "**"
}
)";

constexpr absl::string_view kDraftEnd = R"(
# The project's scripts, what it builds, and what it installs.
rule {
  id: "project-programs"
  verdict: ALLOW
  program: "*"
  only_in_workspace: true
  may_run: "**"
}
rule {
  id: "shell-scripts"
  verdict: ALLOW
  program: ["sh", "bash"]
  argv_match: "(-[eux]+ )*[^-].*"
  may_run: "**"
}

# There is no network. To let installs read from your own registries:
#   extends: "builtin:installs"
)";

absl::StatusOr<std::vector<std::string>> ProjectNames(const Scope& scope) {
  const std::string& root = scope.files.workspace();
  ASSIGN_OR_RETURN(const auto entries, ListDirectory(root));
  std::vector<std::string> names;
  for (const DirectoryEntry& entry : entries) {
    if (entry.type != FileType::kDirectory) {
      names.push_back(entry.name);
    } else if (entry.name == "tests" || entry.name == "test") {
      for (const DirectoryEntry& test :
           ListDirectory(JoinPath(root, entry.name))
               .value_or(std::vector<DirectoryEntry>())) {
        if (test.name.ends_with(".py")) {
          names.push_back(JoinPath(entry.name, test.name));
        }
      }
    }
  }
  return names;
}

std::string BuildSystemText(const Scope& scope, const BuildSystem& system,
                            const std::vector<std::string>& files) {
  v1::Rule rule;
  rule.set_id(std::string(system.id));
  rule.set_verdict(v1::ALLOW);
  for (const absl::string_view name : WordsOf(system.programs)) {
    rule.add_program(std::string(name));
  }
  for (const std::string& file : files) {
    if (system.tools.empty() || file.ends_with(".py")) continue;
    const std::string text = file + ReadProjectFile(scope, file).value_or("");
    for (const absl::string_view tool : WordsOf(system.tools)) {
      if (absl::StrContains(text, tool)) {
        AddOnce(*rule.mutable_program(), std::string(tool));
      }
    }
  }
  for (const absl::string_view name : WordsOf(system.subcommands)) {
    rule.add_subcommand(std::string(name));
  }
  rule.set_argv_match(std::string(system.argv_match));
  rule.set_in_workspace(system.in_workspace);
  rule.add_may_run("**");
  return absl::StrCat(RuleText(rule), system.more);
}

absl::Status AddBuildSystems(const Scope& scope, Draft& draft) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ProjectNames(scope));
  absl::string_view last_files;
  for (const BuildSystem& system : kBuildSystems) {
    std::vector<std::string> files;
    for (const absl::string_view glob : WordsOf(system.files)) {
      const auto found = std::ranges::find_if(names, [&](const auto& name) {
        return NameMatches(glob, BaseName(name));
      });
      if (found != names.end()) files.push_back(*found);
    }
    if (files.empty()) continue;
    if (std::exchange(last_files, system.files) != system.files) {
      absl::StrAppend(&draft.text, "\n",
                      Comment("For " + absl::StrJoin(files, ", ") + "."));
    }
    draft.text += BuildSystemText(scope, system, files);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> ReadProjectFile(const Scope& scope,
                                            absl::string_view name) {
  ASSIGN_OR_RETURN(const FileAccess::Located file,
                   scope.files.Locate(JoinPath(scope.files.workspace(), name)));
  return ReadFile(file.host_path, kMostProjectFileBytes);
}

absl::StatusOr<Draft> DraftForProject(const Host& host,
                                      const std::string& workspace) {
  // With ASK, a plan has every step, and says which of them need a line.
  ASSIGN_OR_RETURN(const Policy asking,
                   Policy::Parse(absl::StrCat(kDraftStart, kDraftEnd,
                                              "default_verdict: ASK")));
  ASSIGN_OR_RETURN(const auto scope, Scope::Create(asking, host, workspace));
  Draft draft{std::string(kDraftStart)};
  RETURN_IF_ERROR(AddPackageRules(*scope, draft));
  RETURN_IF_ERROR(AddBuildSystems(*scope, draft));
  if (draft.text == kDraftStart) {
    draft.notes.push_back(absl::StrCat(
        "found no package.json and no build file in ",
        PathForUser(scope->files.workspace()),
        ", so the policy allows no build or test; bailiff learn can add some"));
  }
  absl::StrAppend(&draft.text, kDraftEnd);
  RETURN_IF_ERROR(Policy::Parse(draft.text, "the drafted policy").status());
  return draft;
}

}  // namespace bailiff::authoring
