#include "tests/scripts/project_generator.h"

#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"

namespace bailiff {
namespace {

// Choices have "|" between them, and a choice's words have spaces.
struct Dialect {
  absl::string_view with_arguments;
  absl::string_view lifecycle;
  absl::string_view flags;
};

constexpr Dialect kNpmDialect = {
    "test|t|tst|tes|run a|rum a|run-script a|runScript a|urn "
    "test|start|stop|restart|run install|exec record|x -- record",
    "install|i|isntall|it|ci|cit|pack|pack p/a|rebuild|rb "
    "a|prune|dedupe|update|rm none|link|version patch "
    "--no-git-tag-version|publish --dry-run|cache add .",
    "-w a|-w b|-w p|--workspace=p/b|-w ../b|-w "
    ".|-ws|--workspaces|--no-workspaces|--workspaces false|-ws "
    "-iwr|--include-w|--if-present|--if-p|--ignore-scripts|--ignore-scripts "
    "false|--no-ignore-scripts|--no-no-ignore-s|-s|-sf|--loglevel "
    "warn|--prefix p/a|-C ..|--json=x|--other|--other=y|--tag -w b",
};

constexpr Dialect kPnpmDialect = {
    "test|t|run a|a|run-script a|start|stop|restart|run /^a/|exec "
    "record|record",
    "install|i|it|pack|rebuild|prune|dedupe|update|publish --dry-run "
    "--no-git-checks",
    "-r|-F a|--filter=b|-F ./p/*|-F {p}|-F a...|-F ...b|-F !a|-w|-C "
    "p/a|--dir=..|--if-present|-s|--parallel|-r "
    "--include-workspace-root|--ignore-scripts",
};

constexpr Dialect kYarnDialect = {
    "test|run a|a|start|stop|workspace a test|workspace b run a|workspaces run "
    "test",
    "install|install --force|pack|upgrade|version --patch --no-git-tag-version",
    "-s|--cwd p/a|--cwd=..|--ignore-scripts|--non-interactive|--offline",
};

constexpr absl::string_view kScriptNames =
    "test pretest posttest a prea posta start prestart stop poststop restart "
    "prerestart preinstall install postinstall prepublish preprepare prepare "
    "postprepare prepack postpack predependencies dependencies "
    "postdependencies prepublishOnly publish postpublish preversion version "
    "postversion";

class Generator {
 public:
  Generator(std::string manager, unsigned seed)
      : manager_(std::move(manager)), random_(seed) {}

  GeneratedProject Generate() {
    GeneratedProject project;
    const std::string members =
        Pick(R"(["p/*"]|["p/**"]|["./p/{a,b}/"]|["p/*","!p/b"]|["p/a","p/?"])");
    project.files["package.json"] = Package(
        "r", absl::StrCat(R"("workspaces":)", members, ",",
                          manager_ == "yarn" ? R"("private":true,)" : ""));
    project.files["p/a/package.json"] = Package("a", "");
    project.files["p/b/package.json"] = Package("b", "");
    project.files["src/file"] = "";
    if (manager_ == "pnpm")
      project.files["pnpm-workspace.yaml"] = "packages: " + members;
    if (OneIn(4)) {
      project.files[Pick(".npmrc|.npmrc|p/a/.npmrc")] = Pick(
          "ignore-scripts=true|ignore-scripts|workspace=b|workspaces=true|if-"
          "present=true|include-workspace-root = "
          "true|workspace[]=a\nworkspace[]=b|ignore-scripts=true\nignore-"
          "scripts=false");
    }
    project.directory = Pick(".|.|.|src|p|p/a|p/b");
    project.argv = Command();
    return project;
  }

 private:
  bool OneIn(unsigned n) { return random_() % n == 0; }

  std::string Pick(absl::string_view choices) {
    const std::vector<std::string> all = absl::StrSplit(choices, '|');
    return all[random_() % all.size()];
  }

  static void Append(std::vector<std::string>& argv, const std::string& words) {
    for (absl::string_view word : absl::StrSplit(words, ' '))
      argv.emplace_back(word);
  }

  std::vector<std::string> Command() {
    const Dialect& dialect = manager_ == "npm"    ? kNpmDialect
                             : manager_ == "pnpm" ? kPnpmDialect
                                                  : kYarnDialect;
    std::vector<std::string> argv = {manager_};
    if (OneIn(2)) Append(argv, Pick(dialect.flags));
    const bool lifecycle = OneIn(3);
    Append(argv, Pick(lifecycle ? dialect.lifecycle : dialect.with_arguments));
    if (OneIn(3)) Append(argv, Pick(dialect.flags));
    if (lifecycle) return argv;
    if (OneIn(2)) argv.emplace_back("--");
    while (!OneIn(3)) {
      argv.push_back(
          Pick("record|x|a "
               "b||it's|''|'x'|\"|$HOME|;|a\nb|[x]|{a,b}|\\|#|~|é|a=b|-s|--"));
    }
    return argv;
  }

  std::string Body(const std::string& tag, bool may_nest) {
    const std::string record = "record " + tag;
    if (may_nest && OneIn(3)) {
      return absl::StrCat(
          record, " && ",
          absl::StrReplaceAll(
              Pick(
                  R"(run-s leaf:*|run-p -l leaf:**|npm-run-all 'leaf:x -- {@}' --|concurrently -n a M:leaf:* 'record c'|conc -P 'record {1} {*}' --|cross-env A=1 M run leaf:x|cross-env-shell A=1 'record d && record e')"),
              {{"M", manager_}}));
    }
    if (may_nest && OneIn(6)) {
      return absl::StrCat(record, " && ", manager_, " run ",
                          Pick("leaf:x|leaf:y -- z|--silent leaf:x"));
    }
    // After a semicolon, the first appended argument is a command.
    return record + Pick("||||;| # note");
  }

  std::string Package(const std::string& name, const std::string& more) {
    std::vector<std::string> entries;
    const auto add = [&](absl::string_view script, bool may_nest) {
      entries.push_back(absl::StrCat(
          "\"", script, "\": \"",
          Body(absl::StrCat(name, "-", script, entries.size()), may_nest),
          "\""));
    };
    for (absl::string_view script : absl::StrSplit(kScriptNames, ' ')) {
      const bool asked_for = script == "test" || script == "a";
      if (asked_for ? !OneIn(8) : OneIn(2)) add(script, asked_for);
      if (OneIn(16)) add(script, false);
    }
    for (const char* script : {"preleaf:x", "leaf:x", "leaf:y", "leaf:y:z"})
      add(script, false);
    return absl::StrCat(OneIn(8) ? "\xef\xbb\xbf" : "", R"({"name":")", name,
                        R"(","version":"1.0.0",)", more, R"("scripts":{)",
                        absl::StrJoin(entries, ",\r\n"), "}}");
  }

  std::string manager_;
  std::mt19937 random_;
};

}  // namespace

GeneratedProject GenerateProject(const std::string& manager, unsigned seed) {
  return Generator(manager, seed).Generate();
}

}  // namespace bailiff
