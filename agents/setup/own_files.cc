#include "agents/setup/own_files.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "agents/hook/outline.h"
#include "agents/opencode_plugin.h"
#include "agents/ticket.h"
#include "base/json/object.h"
#include "base/json/value.h"

namespace bailiff::agents {
namespace {

constexpr absl::string_view kCodexRules =
    R"(# Written by bailiff setup codex, and removed by its --remove.
# These lines start Bailiff's sandbox in place of Codex's. Bailiff runs one only if its hook wrote it.
prefix_rule(pattern = [@WORDS@, "--hooked", "allowed"], decision = "allow")
prefix_rule(pattern = [@WORDS@, "--hooked", "asked"], decision = "prompt",
            justification = "Bailiff's policy or your Codex settings ask about this command")
)";

constexpr absl::string_view kGeminiRules =
    R"(# Written by bailiff setup gemini, and removed by its --remove.
# Bailiff's hook shows each command under `if false`, where your own rules judge it.
# These cover only what the hook adds. Bailiff runs such a line only if its hook wrote it.
[[rule]]
toolName = "run_shell_command"
commandPrefix = ["if false; then", "false", @ALLOWED@]
decision = "allow"
priority = 997

[[rule]]
toolName = "run_shell_command"
commandPrefix = "if false; then"
modes = ["yolo"]
allowRedirection = true
allowCommandSubstitution = true
decision = "allow"
priority = 998

[[rule]]
toolName = "run_shell_command"
commandPrefix = @ASKED@
decision = "ask_user"
priority = 999
)";

constexpr absl::string_view kStartingPolicy =
    R"(# The policy for your agents' commands and file tools. A change counts from the next command.
# To try it:  bailiff check --policy THIS_FILE -c 'git push'
version: 1
extends: "builtin:everyday"

# Install commands may read from the package registries that your own tools use.
extends: "builtin:installs"

# The agent keeps its own time limits. This one, a day, is for what it leaves in the background.
limits { max_timeout_ms: 86400000 }

# Other commands have no network, and all see little outside the project. Some ways to change that:
#   network { allow_host: "github.com:443" }
#   files { read: "~/notes"  hide: "**/*.pem"  protect: "deploy" }
#   rule { verdict: ASK program: "git" subcommand: "push" }
)";

std::string Filled(absl::string_view text, const Agent& agent,
                   const HookCommand& command) {
  const std::string& program = command.program;
  const std::vector<std::string> words = RunPrefix(agent, program);
  const std::string run = ShellLine(words) + " --hooked ";
  const auto quote_word = [](std::string* out, const std::string& word) {
    *out += json::Quote(word);
  };
  const auto quote_tool = [](std::string* out, const Tool& tool) {
    *out += json::Quote(tool.name);
  };
  return absl::StrReplaceAll(
      text, {{"@PROGRAM@", json::Quote(program)},
             {"@FLAGS@", absl::StrJoin(command.flags, ", ", quote_word)},
             {"@WORDS@", absl::StrJoin(words, ", ", quote_word)},
             {"@ALLOWED@", json::Quote(run + kHookedAllowed)},
             {"@ASKED@", json::Quote(run + kHookedAsked)},
             {"@TOOLS@", absl::StrJoin(agent.tools, ", ", quote_tool)}});
}

}  // namespace

HookCommand HookCommand::For(const Host& host, const std::string& program) {
  return {
      program,
      {"--policy", AgentPolicyFile(host), "--state", host.StateDirectory()}};
}

std::vector<std::string> RunPrefix(const Agent& agent,
                                   const std::string& program) {
  // No rule of Codex's matches a program whose name is in quotes.
  if (agent.kind == Agent::kCodex && ShellWord(program) != program) {
    return {"/usr/bin/nice", "-n0", program, "run"};
  }
  return {program, "run"};
}

std::string RulesText(const Agent& agent, const std::string& program) {
  return Filled(agent.kind == Agent::kCodex ? kCodexRules : kGeminiRules, agent,
                {.program = program});
}

std::string PluginText(const Agent& agent, const HookCommand& command) {
  return Filled(OpenCodePlugin(), agent, command);
}

std::string ProgramOfPlugin(absl::string_view text) {
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    json::Value program;
    if (absl::ConsumePrefix(&line, "const program = ") &&
        json::Parse(line, program).ok()) {
      return program.text;
    }
  }
  return "";
}

absl::string_view StartingPolicyText() { return kStartingPolicy; }

}  // namespace bailiff::agents
