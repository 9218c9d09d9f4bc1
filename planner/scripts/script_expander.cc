#include "planner/scripts/script_expander.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "planner/scripts/dependencies.h"
#include "planner/scripts/draft.h"
#include "planner/scripts/tools/tools.h"
#include "policy/windows/paths.h"

namespace bailiff {
namespace {

struct ScriptTool {
  absl::string_view program;
  void (*expand)(scripts::Draft&, scripts::Arguments);
};

constexpr ScriptTool kScriptTools[] = {
    {"npm", scripts::ExpandNpm},
    {"npx", scripts::ExpandNpx},
    {"pnpm", scripts::ExpandPnpm},
    {"pn", scripts::ExpandPnpm},
    {"pnpx", scripts::ExpandPnpx},
    {"pnx", scripts::ExpandPnpx},
    {"yarn", scripts::ExpandYarn},
    {"yarnpkg", scripts::ExpandYarn},
    {"run-s", scripts::ExpandRunAll},
    {"run-p", scripts::ExpandRunAll},
    {"npm-run-all", scripts::ExpandRunAll},
    {"npm-run-all2", scripts::ExpandRunAll},
    {"concurrently", scripts::ExpandConcurrently},
    {"conc", scripts::ExpandConcurrently},
    {"cross-env", scripts::ExpandCrossEnv},
    {"cross-env-shell", scripts::ExpandCrossEnvShell},
};

const ScriptTool* FindScriptTool(absl::string_view program) {
  for (const ScriptTool& tool : kScriptTools) {
    if (tool.program == program) return &tool;
  }
  return nullptr;
}

// Each letter of a flag can be a shorthand, and is looked up in long tables.
size_t FlagWork(std::span<const Argument> arguments) {
  constexpr size_t kWorkPerFlagByte = 4096;
  size_t bytes = 0;
  for (const Argument& word : arguments) {
    if (word.text == "--") break;
    if (absl::StartsWith(word.text, "-")) {
      bytes += word.text.substr(0, word.text.find('=')).size();
    }
  }
  return bytes * kWorkPerFlagByte;
}

// The tools' models know nothing of drives. Returns a flag's value that names
// one or depends on one, as "C:\a" and "\a" do.
absl::string_view FindPathOnDrive(std::span<const Argument> arguments) {
  bool after_flag = false;
  for (const Argument& word : arguments) {
    if (word.text == "--") break;
    const bool flag = absl::StartsWith(word.text, "-");
    const absl::string_view value =
        flag ? word.text.substr(word.text.find('=') + 1) : word.text;
    if ((flag || after_flag) && windows::HasFolder(value) &&
        (windows::IsRooted(value) || !FromWindowsPath(value).ok())) {
      return value;
    }
    after_flag = flag && !absl::StrContains(word.text, '=');
  }
  return {};
}

}  // namespace

ScriptExpander::ScriptExpander(const Scope& scope) : scope_(scope) {}
ScriptExpander::ScriptExpander(ScriptExpander&&) noexcept = default;
ScriptExpander::~ScriptExpander() = default;

bool ScriptExpander::Handles(absl::string_view program) {
  return FindScriptTool(program) != nullptr;
}

Expansion ScriptExpander::Expand(const ScriptCall& call) {
  const ScriptTool* tool = FindScriptTool(call.program);
  if (tool == nullptr) return {};
  if (state_ == nullptr) state_ = std::make_unique<scripts::PlanState>(scope_);
  const bool already_lost = scripts::HooksAreLost(*state_);
  scripts::Draft draft(scope_, *state_, call);
  if (const absl::string_view path = scope_.platform().has_drive_letters
                                         ? FindPathOnDrive(call.arguments)
                                         : "";
      !path.empty()) {
    draft.Unreadable(absl::StrCat(
        "on Windows, only a relative path is read in the flags of ",
        call.program, ", and not ", path));
  }
  if (draft.Spend(FlagWork(call.arguments)))
    tool->expand(draft, call.arguments);
  scripts::CheckForLostHooks(draft, already_lost);
  return std::move(draft).Finish();
}

}  // namespace bailiff
