#include "policy/rules/launchers.h"

#include <algorithm>
#include <span>

#include "base/words/words.h"
#include "policy/glob/glob.h"
#include "policy/rules/flags.h"
#include "policy/rules/program_syntax.h"

namespace bailiff::matching {
namespace {

struct Launcher {
  // Names, without a version.
  absl::string_view programs;
  // Globs for the words that come first, or for the end of their paths.
  absl::string_view lead;
  // The program that gets the rest. Empty if the next word names it.
  absl::string_view launched;
  // The options around the lead that take a value.
  absl::string_view valued;
};

constexpr absl::string_view kPythons = "python pypy py";
constexpr absl::string_view kNodes = "node nodejs";
constexpr absl::string_view kYarns = "yarn yarnpkg";
constexpr absl::string_view kUvValued =
    "--with --from --python -p --group --extra --package --project --directory";

constexpr Launcher kLaunchers[] = {
    {kPythons, "-m", "", "-W -X"},
    {kPythons, "setup.py", "setup.py", "-W -X"},
    {"uv", "run", "", kUvValued},
    {"uv", "tool run", "", kUvValued},
    {"uvx", "", "", kUvValued},
    {"pipx poetry pdm pipenv", "run", "", "--spec"},
    {"bundle bundler", "exec"},
    {"corepack bunx", ""},
    {kNodes, "npm-cli.js", "npm"},
    {kNodes, "npm", "npm"},
    {kNodes, "pnpm.?js", "pnpm"},
    {kNodes, "yarn.js", "yarn"},
    {kNodes, "yarn-*.*js", "yarn"},
    {kYarns, "workspace *", "yarn", "--cwd"},
    {kYarns, "workspaces foreach", "yarn",
     "--cwd --from --include --exclude -j --jobs"},
    {"pnpm pn", "with *", "pnpm"},
    {"pnpm pn", "pm", "pnpm"},
    {"pnpm pn", "recursive", "pnpm", "-F --filter"},
    {"pnpm pn", "multi", "pnpm", "-F --filter"},
    {"pnpm pn", "m", "pnpm", "-F --filter"},
    {"sh bash dash", "gradlew", "gradlew"},
    {"sh bash dash", "mvnw", "mvnw"},
};

bool IsRunBy(const Launcher& launcher, const Invocation& invocation) {
  return HasWord(launcher.programs, WithoutVersion(invocation.name));
}

absl::string_view LastName(absl::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

// Stops at `wanted`, which may be an option itself.
std::span<const Argument> PastOptions(const Launcher& launcher,
                                      std::span<const Argument> words,
                                      absl::string_view wanted) {
  while (!words.empty() && IsOption(words[0].text) && words[0].text != wanted) {
    const size_t length = HasWord(launcher.valued, words[0].text) ? 2 : 1;
    words = words.subspan(std::min(length, words.size()));
  }
  return words;
}

std::optional<Invocation> Follow(const Launcher& launcher, Invocation call) {
  std::span<const Argument> words = call.arguments;
  for (const absl::string_view wanted : WordsOf(launcher.lead)) {
    words = PastOptions(launcher, words, wanted);
    if (words.empty() || !GlobMatches(wanted, LastName(words[0].text))) {
      return std::nullopt;
    }
    words = words.subspan(1);
  }
  call.name = launcher.launched;
  if (call.name.empty() || !launcher.valued.empty()) {
    words = PastOptions(launcher, words, "");
  }
  if (call.name.empty()) {
    if (words.empty() || words[0].dynamic) return std::nullopt;
    call.name = LastName(words[0].text);
    call.name = call.name.substr(0, call.name.find_first_of("@="));
    words = words.subspan(1);
  }
  call.real_name = call.extension = call.real_extension = {};
  call.writable = false;
  call.arguments = words;
  return call;
}

}  // namespace

bool MayLaunch(const Invocation& invocation) {
  return std::ranges::any_of(kLaunchers, [&](const Launcher& launcher) {
    return IsRunBy(launcher, invocation);
  });
}

std::optional<Invocation> LaunchedBy(const Invocation& invocation) {
  for (const Launcher& launcher : kLaunchers) {
    if (!IsRunBy(launcher, invocation)) continue;
    if (auto launched = Follow(launcher, invocation)) return launched;
  }
  return std::nullopt;
}

}  // namespace bailiff::matching
