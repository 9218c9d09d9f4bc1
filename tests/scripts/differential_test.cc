// Real package managers run generated projects, and must start no shell and no
// program that the plan lacks. BAILIFF_TOOLS is the folder in which ./dev has
// put them. For a longer run, set BAILIFF_SEEDS (a count) and
// BAILIFF_FIRST_SEED.

#include <algorithm>
#include <cstdlib>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "bailiff/plan.h"
#include "base/path.h"
#include "base/words/words.h"
#include "planner/scripts/quoting.h"
#include "policy/scope/scope.h"
#include "tests/scripts/project_generator.h"
#include "tests/support/machine/machine.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

unsigned NumberFromEnvironment(const char* name, unsigned otherwise) {
  const char* text = std::getenv(name);
  unsigned number = 0;
  return text != nullptr && absl::SimpleAtoi(text, &number) ? number
                                                            : otherwise;
}

std::string ToolPath() {
  const char* tools = std::getenv("BAILIFF_TOOLS");
  return absl::StrCat(tools == nullptr ? "" : absl::StrCat(tools, ":"),
                      "/usr/local/bin:/usr/bin:/bin");
}

// The tools are links into the node_modules above their folder.
std::string ToolGrant() {
  const char* tools = std::getenv("BAILIFF_TOOLS");
  return tools == nullptr
             ? ""
             : absl::StrCat("files { read: \"", DirName(tools), "\" }");
}

std::vector<std::string> Records(const std::string& log) {
  return absl::StrSplit(log, '\x01', absl::SkipEmpty());
}

struct Planned {
  bool HasProgram(const std::string& tag) const {
    return any_tag || tags.contains(tag);
  }

  std::set<std::string> shells;
  // The first argument of each call of `record`.
  std::set<std::string> tags;
  bool any_tag = false;
};

Planned Collect(const PlannedRun& run) {
  Planned planned;
  for (const auto& shell : run.launch->shells())
    planned.shells.insert(shell.text());
  for (const v1::Step& step : run.plan.steps()) {
    if (step.words_size() < 2 || step.words(0).text() != "record") continue;
    planned.tags.insert(step.words(1).text());
    planned.any_tag |= step.words(1).dynamic();
  }
  return planned;
}

struct Tally {
  int compared = 0;
  int programs = 0;
};

void CompareWithRealRun(const GeneratedProject& project, Tally& tally) {
  const Scratch scratch;
  for (const auto& [name, content] : project.files)
    scratch.Write("ws/" + name, content);
  scratch.Write(
      "out/bin/record",
      absl::StrCat("#!/bin/sh\nprintf '%s\\1' \"$1\" >>", scratch / "out/tags"),
      0755);
  scratch.Write("out/bin/sh",
                absl::StrCat("#!/bin/sh\nprintf '%s\\1' \"$2\" >>",
                             scratch / "out/shells", "\nexec /bin/sh \"$@\""),
                0755);
  // A generated argument can become a command, so nothing else is on the PATH.
  scratch.Setup(absl::StrCat(
      "for tool in node npm pnpm yarn run-s run-p npm-run-all conc "
      "concurrently cross-env cross-env-shell; do\n"
      "if file=$(PATH=",
      ToolPath(),
      " type -P $tool); then ln -s \"$file\" ../out/bin; fi; done"));
  // So that `npm exec record` finds it without a registry.
  scratch.Setup(
      "mkdir -p p/node_modules/.bin; cp ../out/bin/record p/node_modules/.bin");

  // Only what the planner can read is compared, and it refuses the rest.
  ASSERT_OK_AND_ASSIGN(const Policy policy,
                       Policy::Parse(absl::StrCat(
                           "version: 1 default_verdict: ASK ", ToolGrant())));
  Host host = scratch.MakeHost();
  host.environment["PATH"] = ToolPath();
  ASSERT_OK_AND_ASSIGN(const auto scope,
                       Scope::Create(policy, host, scratch / "ws"));
  v1::RunRequest request;
  request.mutable_argv()->Add(project.argv.begin(), project.argv.end());
  request.set_working_directory(project.directory);
  ASSERT_OK_AND_ASSIGN(const PlannedRun run,
                       PlanRequest(*scope, request, {.guarded = true}));
  for (const v1::Step& step : run.plan.steps()) {
    if (step.verdict() == v1::DENY || step.reason() == v1::UNREADABLE_COMMAND)
      return;
    // npm leaves this word bare, so a nested tool's arguments are for the
    // guard.
    if (step.words_size() > 0 && step.words(0).text() != "record" &&
        std::any_of(
            step.words().begin(), step.words().end(), [](const v1::Word& word) {
              return word.dynamic() && !absl::StrContains(word.text(), "leaf:");
            })) {
      return;
    }
  }

  std::string command =
      absl::StrCat("export PATH=", scratch / "out/bin",
                   " CI=1 npm_config_offline=true npm_config_audit=false",
                   " npm_config_update_notifier=false "
                   "npm_config_registry=http://registry.test "
                   "YARN_REGISTRY=http://registry.test",
                   " YARN_CACHE_FOLDER=$HOME/.cache/yarn "
                   "npm_config_prefix=$HOME TMPDIR=$HOME; cd ",
                   project.directory, ";");
  // Not every tool heeds every setting, so they also get no network.
  if (ThisMachine().namespaces) command += " /usr/bin/unshare -Ucn";
  for (const std::string& word : project.argv)
    absl::StrAppend(&command, " ", SingleQuoted(word));
  scratch.Shell(command + " </dev/null");

  const Planned planned = Collect(run);
  ++tally.compared;
  for (const std::string& tag : Records(scratch.Read("out/tags"))) {
    ++tally.programs;
    EXPECT_TRUE(planned.HasProgram(tag)) << "missed: record " << tag;
  }
  for (const std::string& text : Records(scratch.Read("out/shells"))) {
    EXPECT_THAT(planned.shells, testing::Contains(text));
  }
}

class ManagerDifferentialTest : public testing::TestWithParam<std::string> {};

TEST_P(ManagerDifferentialTest, StartsNothingThatThePlanMissed) {
  ASSERT_EQ(Scratch()
                .Shell(absl::StrCat("PATH=", ToolPath(), "; type ", GetParam(),
                                    " run-s concurrently cross-env"))
                .status,
            0)
      << "tools are missing. ./dev test installs them, and sets BAILIFF_TOOLS";
  const unsigned first = NumberFromEnvironment("BAILIFF_FIRST_SEED", 1);
  const unsigned count =
      NumberFromEnvironment("BAILIFF_SEEDS", GetParam() == "npm" ? 10 : 5);
  Tally tally;
  for (unsigned seed = first; seed < first + count; ++seed) {
    const GeneratedProject project = GenerateProject(GetParam(), seed);
    SCOPED_TRACE(absl::StrCat("seed ", seed, ", in ", project.directory, ": ",
                              absl::StrJoin(project.argv, " ")));
    CompareWithRealRun(project, tally);
  }
  RecordProperty("compared", tally.compared);
  RecordProperty("programs", tally.programs);
  EXPECT_GT(tally.programs, 0);
}

INSTANTIATE_TEST_SUITE_P(Scripts, ManagerDifferentialTest,
                         testing::Values("npm", "pnpm", "yarn"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace bailiff
