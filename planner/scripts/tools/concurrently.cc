#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/words/words.h"
#include "planner/scripts/tools/tools.h"
#include "re2/re2.h"

namespace bailiff::scripts {
namespace {

// Every word that is not the value of one of these is taken for a command.
constexpr absl::string_view kConcurrentlyOptions =
    "c default-input-target hide kill-signal kill-timeout ks l m max-processes "
    "n name-separator names p prefix prefix-colors prefix-length restart-after "
    "restart-tries s success t timestamp-format";

struct Shortcut {
  absl::string_view prefix;
  absl::string_view command;
};

constexpr Shortcut kShortcuts[] = {
    {"npm:", "npm run "}, {"pnpm:", "pnpm run "},   {"yarn:", "yarn run "},
    {"bun:", "bun run "}, {"node:", "node --run "}, {"deno:", "deno task "},
};

struct ConcurrentlyCall {
  std::vector<Argument> commands;
  std::vector<Argument> teardowns;
  Arguments after_dashes;
  bool passthrough = false;
};

ConcurrentlyCall ParseConcurrently(Draft& draft, Arguments arguments) {
  ConcurrentlyCall call;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Argument& word = arguments[i];
    if (word.text == "--") {
      call.after_dashes = arguments.subspan(i + 1);
      break;
    }
    if (!absl::StartsWith(word.text, "-")) {
      call.commands.push_back(word);
      continue;
    }
    absl::string_view flag = word.text.substr(0, word.text.find('='));
    const bool has_value = flag != word.text;
    const bool is_long = absl::ConsumePrefix(&flag, "--");
    // In a cluster of letters, only the last can take the next word.
    const std::string name = is_long
                                 ? FromCamelCase(flag)
                                 : std::string(flag.substr(flag.size() - 1));
    call.passthrough |= is_long ? name == "passthrough-arguments"
                                : absl::StrContains(flag, 'P');
    if (name == "shell") draft.RefuseSetting(name, "a flag");
    const bool next_is_value = !has_value && i + 1 < arguments.size() &&
                               !absl::StartsWith(arguments[i + 1].text, "-");
    if (name == "teardown" && has_value) {
      call.teardowns.push_back(
          {word.text.substr(word.text.find('=') + 1), word.dynamic});
    } else if (name == "teardown" && next_is_value) {
      call.teardowns.push_back(arguments[++i]);
    } else if (next_is_value && HasWord(kConcurrentlyOptions, name) &&
               flag.find_first_not_of(is_long ? flag : "-Pcgiklmnprst") ==
                   flag.npos) {
      ++i;
    }
  }
  return call;
}

std::string WithoutShortcut(absl::string_view command) {
  if (command.size() > 2 && absl::StrContains("'\"", command[0]) &&
      command.back() == command[0] && !absl::StrContains(command, '\n')) {
    command = command.substr(1, command.size() - 2);
  }
  for (const Shortcut& shortcut : kShortcuts) {
    if (absl::ConsumePrefix(&command, shortcut.prefix)) {
      return absl::StrCat(shortcut.command,
                          command.substr(0, command.find('\n')));
    }
  }
  return std::string(command);
}

// "npm run a:*(!b) ARGS" becomes a command for each script that matches. The
// tool drops what stands before it, and everything from the next "&".
std::vector<std::string> ExpandWildcard(Draft& draft,
                                        const std::string& command) {
  if (!absl::StrContains(command, '*')) return {command};
  static const LazyRE2 kCall = {
      R"(((?:npm|yarn|pnpm|bun) run|node --run|deno task) (\S+)([^&]*))",
      RE2::Latin1};
  static const LazyRE2 kOmission = {R"(\(!([^)]+)\))", RE2::Latin1};
  std::string runner;
  std::string glob;
  std::string arguments;
  if (!RE2::PartialMatch(command, *kCall, &runner, &glob, &arguments) ||
      !absl::StrContains(glob, '*')) {
    return {command};
  }
  std::string omission;
  if (RE2::PartialMatch(glob, *kOmission, &omission))
    RE2::Replace(&glob, *kOmission, "");
  const RE2 omitted(omission, RE2::Quiet);
  const absl::string_view before =
      absl::string_view(glob).substr(0, glob.find('*'));
  const absl::string_view after = absl::ClippedSubstr(glob, before.size() + 1);
  const std::optional<std::string> directory = draft.Directory();
  const Package* package =
      directory ? draft.RequirePackage(*directory) : nullptr;
  if (package == nullptr) return {};
  std::vector<std::string> commands;
  for (absl::string_view name : package->manifest.ScriptNames()) {
    if (!draft.Spend(64 + command.size())) break;
    if (name.size() >= before.size() + after.size() &&
        absl::StartsWith(name, before) && absl::EndsWith(name, after) &&
        (omission.empty() || !omitted.ok() ||
         !RE2::PartialMatch(std::string(name), omitted))) {
      commands.push_back(absl::StrCat(runner, " ", name, arguments));
    }
  }
  return commands;
}

}  // namespace

void ExpandConcurrently(Draft& draft, Arguments arguments) {
  ConcurrentlyCall call = ParseConcurrently(draft, arguments);
  if (!call.passthrough) {
    call.commands.insert(call.commands.end(), call.after_dashes.begin(),
                         call.after_dashes.end());
  }
  for (const Argument& word : call.commands) {
    if (word.dynamic) draft.Defer("a command");
    if (word.dynamic && !IsBarePattern(word)) continue;
    for (const std::string& command :
         ExpandWildcard(draft, WithoutShortcut(word.text))) {
      draft.AddText(
          call.passthrough
              ? FillPlaceholders(draft, command, call.after_dashes).value_or("")
              : command);
    }
  }
  for (const Argument& word : call.teardowns) {
    draft.AddText(draft.JoinAsText({&word, 1}).value_or(""));
  }
}

}  // namespace bailiff::scripts
