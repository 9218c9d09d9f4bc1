#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "authoring/command.h"
#include "authoring/lint/lint.h"
#include "authoring/rule_index.h"
#include "base/status_macros.h"
#include "policy/glob/glob.h"
#include "policy/load/loader.h"
#include "policy/rules/cover.h"

namespace bailiff::authoring {
namespace {

// Programs that run whatever code they are given, with arguments that make them
// do so. A rule that lets none of those through is no finding.
struct CodeRunner {
  absl::string_view programs;
  // Alternatives, separated by "|".
  absl::string_view arguments;
};

constexpr CodeRunner kCodeRunners[] = {
    {"python python2 python2.7 python3 python3.6 python3.7 python3.8 python3.9 "
     "python3.10 python3.11 python3.12 "
     "python3.13 python3.14 pypy pypy3 ipython py",
     "-c CODE|x.py|-m pytest|-m unittest|-m pip install x"},
    {"node nodejs bun deno tsx ts-node", "-e CODE|x.js|run x.js|--test"},
    {"perl ruby php lua luajit Rscript julia tclsh expect osascript",
     "-e CODE|-r CODE|x"},
    {"sh bash dash zsh ksh fish csh tcsh ash source .", "x.sh"},
    {"pwsh powershell", "-File x.ps1"},
    {"busybox toybox", "sh x.sh"},
    {"awk gawk mawk nawk", "BEGIN{system(CODE)}"},
    {"java jshell kotlin scala groovy dotnet mono", "X.java|-jar x.jar|run"},
    {"make gmake ninja cmake meson bazel bazelisk gradle gradlew mvn mvnw ant "
     "sbt rake just task scons",
     "|test|build|check|all|install|lint|-f x"},
    {"cargo go", "run|test|build"},
    {"pip pip3 pipx uv poetry gem bundle composer conda",
     "install x|run x|exec x"},
    {"uvx bunx pytest tox nox jest vitest mocha", "|x"},
    {"docker podman kubectl", "run x|exec x"},
    {"ssh sudo doas su", "x CODE"},
    {"gdb lldb vim vi nvim emacs ed sqlite3", "|x"},
    {"git", "-c alias.x=!CODE x|-c core.pager=CODE log|bisect run x"},
};

// Each rule that lets a code runner through, with the commands that show it.
std::map<const CompiledRule*, std::vector<Command>> FindCodeRunners(
    const RuleSet& rules) {
  std::map<const CompiledRule*, std::vector<Command>> found;
  for (const CodeRunner& runner : kCodeRunners) {
    for (const absl::string_view name : absl::StrSplit(runner.programs, ' ')) {
      std::vector<Command> tries;
      for (const absl::string_view words :
           absl::StrSplit(runner.arguments, '|')) {
        for (const bool writable : {false, true}) {
          tries.push_back({std::string(name),
                           absl::StrSplit(words, ' ', absl::SkipEmpty()),
                           writable});
        }
      }
      for (const Command& command : tries) {
        const Ruling ruling = command.JudgedBy(rules);
        if (ruling.verdict != v1::ALLOW || ruling.rule == nullptr ||
            std::ranges::count(ruling.rule->settings->program(), "*") > 0) {
          continue;
        }
        found[ruling.rule].push_back(command);
        break;
      }
    }
  }
  return found;
}

// The first code runner that an entry of `may_run` stands for, or "".
absl::string_view RunnerStartedBy(const v1::Rule& rule) {
  for (const std::string& entry : rule.may_run()) {
    for (const CodeRunner& runner : kCodeRunners) {
      for (const absl::string_view name :
           absl::StrSplit(runner.programs, ' ')) {
        if (entry == name ||
            GlobMatches(entry, absl::StrCat("/usr/bin/", name)) ||
            GlobMatches(entry, absl::StrCat("/bin/", name))) {
          return name;
        }
      }
    }
  }
  return "";
}

std::string NamesOf(const std::vector<Command>& commands) {
  constexpr size_t kMostNamed = 5;
  const auto shown =
      std::span(commands).first(std::min(commands.size(), kMostNamed));
  return absl::StrCat(absl::StrJoin(shown, ", ",
                                    [](std::string* out, const Command& one) {
                                      *out += one.name;
                                    }),
                      commands.size() > shown.size() ? " and more" : "");
}

// `runners` are the code runners that the rule lets through.
void LintBreadth(const CompiledRule& rule, const std::vector<Command>& runners,
                 std::vector<LintFinding>& found) {
  const v1::Rule& settings = *rule.settings;
  const auto add = [&](absl::string_view kind, absl::string_view what) {
    found.push_back(
        {kind, rule.origin, absl::StrCat("rule ", rule.name, " ", what)});
  };
  const auto is_any = [](const std::string& glob) {
    return absl::StrContains(glob, '*') &&
           glob.find_first_not_of("*?/") == std::string::npos;
  };
  const bool allows = settings.verdict() == v1::ALLOW;
  if (allows && std::ranges::any_of(settings.program(), is_any) &&
      !settings.only_in_workspace()) {
    add(kBroad, "allows every program");
  } else if (!runners.empty()) {
    add(kRunsAnything,
        absl::StrCat("allows ", NamesOf(runners),
                     ", which can run any code, as in: ", runners[0].Line()));
  } else if (std::ranges::any_of(settings.may_run(), is_any)) {
    add(kRunsAnything, "lets its commands start any program, by may_run");
  } else if (const auto name = RunnerStartedBy(settings); !name.empty()) {
    add(kRunsAnything, absl::StrCat("lets its commands start ", name,
                                    ", which can run any code, by may_run"));
  } else if (allows &&
             (settings.in_workspace() || settings.only_in_workspace())) {
    add(kRunsAnything,
        "allows a program that commands can write, and so any code");
  }
}

bool AddsNothingTo(const v1::Rule& rule, const v1::Rule& wider) {
  return !matching::HasGrants(rule) && (!rule.approved() || wider.approved()) &&
         std::ranges::all_of(rule.may_run(), [&](const std::string& entry) {
           return std::ranges::count(wider.may_run(), entry) > 0 ||
                  std::ranges::count(wider.may_run(), "**") > 0;
         });
}

// Why `other`, which matches all that `rule` does, leaves it without effect.
std::string ShadowOf(const CompiledRule& rule, const CompiledRule& other,
                     const RuleSet& rules) {
  const v1::Rule& own = *rule.settings;
  const v1::Rule& wide = *other.settings;
  if (&rule == &other ||
      matching::RestrictsScripts(wide) != matching::RestrictsScripts(own)) {
    return "";
  }
  const std::string name =
      absl::StrCat("rule ", other.name, " (", other.origin, ")");
  if (wide.verdict() > own.verdict()) {
    const bool asks = wide.verdict() == v1::ASK;
    if (asks && (!rules.Holds(&other) || own.approved())) return "";
    return absl::StrCat("never decides: ", name,
                        asks ? " asks about" : " denies",
                        " all that it matches");
  }
  const bool later_twin = &other > &rule &&
                          matching::RuleCoversRule(own, wide) &&
                          AddsNothingTo(wide, own);
  if (wide.verdict() != own.verdict() || !rules.Holds(&other) || later_twin ||
      !AddsNothingTo(own, wide)) {
    return "";
  }
  return absl::StrCat("has no effect: ", name,
                      own.verdict() == v1::ALLOW ? " allows" : " matches",
                      " all that it does");
}

}  // namespace

absl::Status LintRules(const Policy& policy, std::vector<LintFinding>& found) {
  const RuleSet& rules = policy.rules();
  RuleIndex index(rules.layers());
  auto runners = FindCodeRunners(rules);
  // A profile's rules are many: one line does.
  std::vector<Command> built_in;
  std::string profile;
  for (const CompiledRule& rule : rules.all()) {
    const std::vector<Command>& own = runners[&rule];
    if (loading::NamesProfile(rule.origin)) {
      built_in.insert(built_in.end(), own.begin(), own.end());
      if (profile.empty() && !own.empty()) profile = rule.origin;
      continue;
    }
    ASSIGN_OR_RETURN(const auto covering, index.Covering(*rule.settings));
    for (const CompiledRule* other : covering) {
      const std::string why = ShadowOf(rule, *other, rules);
      if (why.empty()) continue;
      found.push_back(
          {kShadowed, rule.origin, absl::StrCat("rule ", rule.name, " ", why)});
      break;
    }
    LintBreadth(rule, own, found);
  }
  if (!built_in.empty()) {
    found.push_back(
        {kRunsAnything, profile,
         absl::StrCat("the built-in profile allows ", NamesOf(built_in),
                      ", which can run any code")});
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<LintFinding>> Lint(const Scope& scope) {
  std::vector<LintFinding> found;
  RETURN_IF_ERROR(LintRules(scope.policy, found));
  RETURN_IF_ERROR(LintSettings(scope, found));
  return found;
}

}  // namespace bailiff::authoring
