#include "agents/setup/setup.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agents/host_files.h"
#include "agents/setup/codex_config.h"
#include "agents/setup/hook_settings.h"
#include "agents/setup/own_files.h"
#include "base/file.h"
#include "base/fs/directory.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/words/words.h"

namespace bailiff::agents {
namespace {

using Changes = std::vector<Change>;

constexpr absl::string_view kByteOrderMark = "\xef\xbb\xbf";

// Lists what the user had before, so that a removal leaves that in place though
// it be empty: "file", "config", and `ContainersThere`.
std::string ReceiptFile(const Agent& agent, const Host& host) {
  return JoinPath(AgentStateFolder(host, "setups"), agent.name);
}

std::string CodexConfigFile(const Agent& codex, const Host& host) {
  return JoinPath(codex.SettingsFolder(host), "config.toml");
}

std::string CodexHookKey(const Agent& codex, const Host& host,
                         absl::string_view event, const JsonText& settings) {
  std::string folder = codex.SettingsFolder(host);
  // Codex follows links only in a folder that it was given.
  if (!host.Variable("CODEX_HOME").empty()) {
    folder = FollowLinks(folder).value_or(folder);
  }
  return absl::StrCat(
      folder, "/hooks.json:", CodexEventName(event), ":",
      FindHook(codex, event, settings).value_or(FoundHook()).position, ":0");
}

std::string WithoutOwnTrust(const Agent& codex, const HookCommand& command,
                            std::string config) {
  for (const absl::string_view event : {codex.prompt_event, codex.event}) {
    config = WithoutTrust(config, CodexHookDigest(codex, event, command));
  }
  return config;
}

absl::StatusOr<JsonText> ParseSettings(const std::string& path,
                                       const std::optional<std::string>& text) {
  const bool blank = !text || absl::StripAsciiWhitespace(
                                  absl::StripPrefix(*text, kByteOrderMark))
                                  .empty();
  if (!blank &&
      (text->starts_with("\xff\xfe") || text->starts_with("\xfe\xff"))) {
    return absl::InvalidArgumentError(path +
                                      ": it is in UTF-16. Save it as UTF-8");
  }
  return fs::About(path, JsonText::Parse(blank ? "{}\n" : *text));
}

absl::StatusOr<JsonText> ReadSettings(const std::string& path) {
  ASSIGN_OR_RETURN(const auto text, ReadIfThere(path));
  return ParseSettings(path, text);
}

absl::Status PlanOwnFile(const std::string& path,
                         std::optional<std::string> content,
                         absl::string_view what, Changes& changes) {
  ASSIGN_OR_RETURN(const auto old, ReadIfThere(path));
  if (old == content) return absl::OkStatus();
  if (old &&
      !absl::StrContains(old->substr(0, old->find('\n')), kWrittenBySetup)) {
    if (!content) return absl::OkStatus();
    return absl::AlreadyExistsError(
        path + " is there already, and is not Bailiff's. Give it another name");
  }
  const std::string done = absl::StrCat(content ? "wrote " : "removed ", what);
  changes.push_back({path, std::move(content), done});
  return absl::OkStatus();
}

absl::Status PlanTrust(const Agent& codex, const Host& host,
                       const HookCommand& command,
                       const std::optional<FoundHook>& earlier,
                       const JsonText& settings, Changes& changes) {
  const std::string path = CodexConfigFile(codex, host);
  ASSIGN_OR_RETURN(const auto old, ReadIfThere(path));
  std::string config = old.value_or("");
  if (earlier && earlier->command != command) {
    config = WithoutOwnTrust(codex, earlier->command, config);
  }
  for (const absl::string_view event : EventsOf(codex)) {
    ASSIGN_OR_RETURN(
        config,
        fs::About(path,
                  WithTrust(config, CodexHookKey(codex, host, event, settings),
                            CodexHookDigest(codex, event, command))));
  }
  if (config != old) {
    changes.push_back(
        {path, config, "marked Bailiff's hooks, and no others, as trusted"});
  }
  return absl::OkStatus();
}

absl::Status PlanHook(const Agent& agent, const Host& host,
                      const HookCommand& command, Changes& changes) {
  const std::string path = agent.HookFile(host);
  ASSIGN_OR_RETURN(const auto old, ReadIfThere(path));
  ASSIGN_OR_RETURN(JsonText settings, ParseSettings(path, old));
  if (settings.has_trailing_commas() ||
      (settings.has_comments() && agent.kind != Agent::kGemini)) {
    return absl::FailedPreconditionError(absl::StrCat(
        path, " has ",
        settings.has_trailing_commas() ? "a trailing comma" : "comments",
        ", so ", agent.title,
        " cannot read it and would run no hook. Mend that first"));
  }
  const std::optional<FoundHook> earlier =
      FindHook(agent, agent.event, settings);
  if (!earlier) {
    const bool config = agent.kind == Agent::kCodex &&
                        StatNoFollow(CodexConfigFile(agent, host)).ok();
    changes.push_back({ReceiptFile(agent, host),
                       absl::StrCat(old ? "file" : "-", config ? " config" : "",
                                    ContainersThere(agent, settings))});
  }
  RETURN_IF_ERROR(fs::About(path, AddHook(agent, command, settings)));
  std::string text = settings.text();
  std::string what =
      absl::StrCat(earlier ? "renewed" : "added", " Bailiff's hook for ",
                   absl::StrJoin(EventsOf(agent), " and "),
                   agent.kind == Agent::kClaude
                       ? ", and an allow rule for the line that it writes"
                       : "");
  if (agent.kind != Agent::kClaude && absl::StartsWith(text, kByteOrderMark)) {
    text.erase(0, kByteOrderMark.size());
    absl::StrAppend(&what, ", and dropped a byte order mark that ", agent.title,
                    " cannot read");
  }
  if (agent.kind == Agent::kCodex) {
    RETURN_IF_ERROR(
        PlanTrust(agent, host, command, earlier, settings, changes));
  }
  if (text != old) changes.push_back({path, text, what});
  return absl::OkStatus();
}

// A file that `setup` made goes once it is empty again.
Change Emptied(const std::string& path, const std::string& text, bool empty,
               bool users, const std::string& what) {
  if (!empty || users || ReadLink(path).ok()) return {path, text, what};
  return {path, std::nullopt, what + ", and the file, which held nothing else"};
}

absl::Status PlanUnhook(const Agent& agent, const Host& host,
                        Changes& changes) {
  const std::string path = agent.HookFile(host);
  ASSIGN_OR_RETURN(JsonText settings, ReadSettings(path));
  ASSIGN_OR_RETURN(const auto receipt, ReadIfThere(ReceiptFile(agent, host)));
  const std::string kept = receipt.value_or("file config");
  const std::string before = settings.text();
  const std::optional<FoundHook> hook = FindHook(agent, agent.event, settings);
  RETURN_IF_ERROR(fs::About(path, RemoveHook(agent, kept, settings)));
  if (settings.text() != before) {
    changes.push_back(Emptied(
        path, settings.text(),
        settings.root().children.empty() && !settings.has_comments(),
        HasWord(kept, "file"),
        agent.kind == Agent::kClaude ? "removed the hook and its allow rule"
                                     : "removed the hook"));
  }
  if (hook && agent.kind == Agent::kCodex) {
    const std::string file = CodexConfigFile(agent, host);
    ASSIGN_OR_RETURN(const auto old, ReadIfThere(file));
    const std::string config =
        WithoutOwnTrust(agent, hook->command, old.value_or(""));
    if (config != old.value_or("")) {
      changes.push_back(Emptied(file, config, config.empty(),
                                HasWord(kept, "config"),
                                "removed the trust in Bailiff's hooks"));
    }
  }
  if (receipt) changes.push_back({ReceiptFile(agent, host)});
  return absl::OkStatus();
}

}  // namespace

absl::Status Change::Make() const {
  return content ? SaveFile(path, *content) : RemoveFile(path);
}

absl::StatusOr<Changes> PlanSetup(const Agent& agent, const Host& host,
                                  const std::string& program) {
  RETURN_IF_ERROR(CheckHooksWork(host));
  Changes changes;
  if (!StatNoFollow(AgentPolicyFile(host)).ok()) {
    changes.push_back(
        {AgentPolicyFile(host), std::string(StartingPolicyText()),
         "wrote a starting policy, whose builtin:installs lets "
         "install commands read from your own package registries"});
  }
  if (const std::string rules = agent.RulesFile(host); !rules.empty()) {
    RETURN_IF_ERROR(PlanOwnFile(rules, RulesText(agent, program),
                                "rules for the line that the hook writes",
                                changes));
  }
  const HookCommand command = HookCommand::For(host, program);
  RETURN_IF_ERROR(agent.kind == Agent::kOpenCode
                      ? PlanOwnFile(agent.HookFile(host),
                                    PluginText(agent, command), "the plugin",
                                    changes)
                      : PlanHook(agent, host, command, changes));
  return changes;
}

absl::StatusOr<Changes> PlanRemoval(const Agent& agent, const Host& host) {
  Changes changes;
  RETURN_IF_ERROR(agent.kind == Agent::kOpenCode
                      ? PlanOwnFile(agent.HookFile(host), std::nullopt,
                                    "the plugin", changes)
                      : PlanUnhook(agent, host, changes));
  if (const std::string rules = agent.RulesFile(host); !rules.empty()) {
    RETURN_IF_ERROR(
        PlanOwnFile(rules, std::nullopt, "Bailiff's rules", changes));
  }
  return changes;
}

absl::StatusOr<std::string> HookedProgram(const Agent& agent,
                                          const Host& host) {
  if (agent.kind == Agent::kOpenCode) {
    ASSIGN_OR_RETURN(const auto plugin, ReadIfThere(agent.HookFile(host)));
    return ProgramOfPlugin(plugin.value_or(""));
  }
  ASSIGN_OR_RETURN(const JsonText settings, ReadSettings(agent.HookFile(host)));
  return FindHook(agent, agent.event, settings)
      .value_or(FoundHook())
      .command.program;
}

absl::StatusOr<bool> IsOffInCodex(const Agent& codex, const Host& host) {
  ASSIGN_OR_RETURN(const JsonText settings, ReadSettings(codex.HookFile(host)));
  ASSIGN_OR_RETURN(const auto config,
                   ReadIfThere(CodexConfigFile(codex, host)));
  return TurnsHookOff(config.value_or(""),
                      CodexHookKey(codex, host, codex.event, settings));
}

}  // namespace bailiff::agents
