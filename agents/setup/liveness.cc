#include "agents/setup/liveness.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "agents/host_files.h"
#include "agents/json_tree.h"
#include "agents/setup/codex_config.h"
#include "agents/setup/json_text.h"
#include "agents/setup/setup.h"
#include "bailiff/policy.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"

namespace bailiff::agents {
namespace {

// A setting that keeps the hook, or the line that it writes, from working.
struct Obstacle {
  Agent::Kind agent;
  absl::string_view outer;
  absl::string_view inner;
  // Its value, or one in its list.
  absl::string_view value;
  absl::string_view effect;
};

constexpr absl::string_view kTurnsItOff = "turns the hook off";
constexpr absl::string_view kNestsIt =
    "puts commands in the agent's own sandbox, where Bailiff cannot start";

constexpr Obstacle kObstacles[] = {
    {Agent::kClaude, "disableAllHooks", "", "true", kTurnsItOff},
    {Agent::kClaude, "allowManagedHooksOnly", "", "true", kTurnsItOff},
    {Agent::kClaude, "sandbox", "enabled", "true", kNestsIt},
    {Agent::kGemini, "hooksConfig", "enabled", "false", kTurnsItOff},
    {Agent::kGemini, "hooksConfig", "disabled", "bailiff", kTurnsItOff},
    {Agent::kGemini, "tools", "sandbox", "true", kNestsIt},
    {Agent::kGemini, "security", "toolSandboxing", "true", kNestsIt},
};

json::Value SettingsIn(const std::string& path) {
  const auto settings = JsonText::Parse(ReadFile(path, 1 << 24).value_or(""));
  return settings.ok() ? settings->root() : json::Value();
}

// The one that wins comes first.
std::vector<std::string> SettingsFiles(const Agent& agent, const Host& host,
                                       const std::string& folder) {
  const bool claude = agent.kind == Agent::kClaude;
  std::vector<std::string> files = {
      claude ? "/etc/claude-code/managed-settings.json"
             : "/etc/gemini-cli/settings.json"};
  if (!folder.empty()) {
    if (claude) files.push_back(folder + "/.claude/settings.local.json");
    files.push_back(absl::StrCat(folder, "/.", agent.name, "/settings.json"));
  }
  files.push_back(agent.HookFile(host));
  return files;
}

absl::Status CheckObstacle(const Obstacle& obstacle,
                           const std::vector<std::string>& files) {
  for (const std::string& file : files) {
    const json::Value settings = SettingsIn(file);
    const json::Value* value =
        obstacle.inner.empty()
            ? ValueAt(settings, {obstacle.outer})
            : ValueAt(settings, {obstacle.outer, obstacle.inner});
    if (value == nullptr) continue;
    if (value->text == obstacle.value ||
        std::ranges::count(value->children, obstacle.value,
                           &json::Value::text) > 0) {
      return absl::FailedPreconditionError(
          absl::StrCat(obstacle.outer, obstacle.inner.empty() ? "" : ".",
                       obstacle.inner, " in ", file, " ", obstacle.effect));
    }
    if (!value->is_container()) break;
  }
  return absl::OkStatus();
}

// The entry for the nearest folder decides.
bool GeminiTrusts(const Agent& gemini, const Host& host,
                  const std::string& folder) {
  if (host.Variable("GEMINI_CLI_TRUST_WORKSPACE") == "true" ||
      TextAt(SettingsIn(gemini.HookFile(host)),
             {"security", "folderTrust", "enabled"}) == "false") {
    return true;
  }
  const json::Value entries =
      SettingsIn(gemini.SettingsFolder(host) + "/trustedFolders.json");
  const json::Value* nearest = nullptr;
  for (const json::Value& entry : entries.children) {
    const std::string named = CleanPath(entry.name);
    if (IsWithin(folder,
                 entry.text == "TRUST_PARENT" ? DirName(named) : named) &&
        (nearest == nullptr || entry.name.size() > nearest->name.size())) {
      nearest = &entry;
    }
  }
  return nearest != nullptr && nearest->text != "DO_NOT_TRUST";
}

absl::Status CheckInstalled(const Agent& agent, const Host& host,
                            const std::string& program) {
  const absl::StatusOr<FileInfo> file = Stat(program);
  if (!file.ok() || !file->IsProgram()) {
    return absl::NotFoundError(
        absl::StrCat("its program, ", program, ", is gone"));
  }
  ASSIGN_OR_RETURN(const auto changes, PlanSetup(agent, host, program));
  for (const Change& change : changes) {
    if (change.path == AgentPolicyFile(host)) continue;
    return absl::NotFoundError(change.path + " is not as setup leaves it");
  }
  return absl::OkStatus();
}

absl::Status CheckUnhindered(const Agent& agent, const Host& host,
                             const std::string& folder) {
  for (const Obstacle& obstacle : kObstacles) {
    if (obstacle.agent != agent.kind) continue;
    RETURN_IF_ERROR(
        CheckObstacle(obstacle, SettingsFiles(agent, host, folder)));
  }
  if (agent.kind == Agent::kCodex) {
    ASSIGN_OR_RETURN(const bool off, IsOffInCodex(agent, host));
    const std::string local = folder + "/.codex/config.toml";
    if (off || TurnsHookOff(ReadFile(local, 1 << 24).value_or(""), "")) {
      return absl::FailedPreconditionError(absl::StrCat(
          off ? agent.SettingsFolder(host) + "/config.toml" : local, " ",
          kTurnsItOff));
    }
  }
  const std::string policy = AgentPolicyFile(host);
  if (!StatNoFollow(policy).ok()) return absl::OkStatus();
  const absl::Status loaded = Policy::Load(policy).status();
  return loaded.ok() ? loaded
                     : absl::FailedPreconditionError(absl::StrCat(
                           "it blocks every call: ", loaded.message()));
}

}  // namespace

v1::Feature ReportHook(const Agent& agent, const Host& host,
                       const std::string& folder) {
  v1::Feature report;
  report.set_name(absl::StrCat(agent.name, " hook"));
  const absl::StatusOr<std::string> program = HookedProgram(agent, host);
  if (program.ok() && program->empty()) {
    report.set_detail(
        absl::StrCat("not set up; bailiff setup ", agent.name, " does that"));
    return report;
  }
  absl::Status status = program.status();
  if (status.ok()) status = CheckInstalled(agent, host, *program);
  if (absl::IsNotFound(status)) {
    report.set_mend(absl::StrCat("bailiff setup ", agent.name));
  }
  if (status.ok()) status = CheckUnhindered(agent, host, folder);
  if (status.ok() && agent.kind == Agent::kGemini && !folder.empty() &&
      !GeminiTrusts(agent, host, folder)) {
    status = absl::FailedPreconditionError(
        "Gemini CLI runs no hooks here, since it does not trust this folder");
    report.set_mend(
        "trust the folder when Gemini CLI asks, or with its /permissions");
  }
  report.set_available(status.ok());
  report.set_detail(
      ToValidUtf8(status.ok() ? "live, in " + agent.HookFile(host)
                              : absl::StrCat("not live: ", status.message())));
  return report;
}

}  // namespace bailiff::agents
