#include "agents/hook/conversation.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "agents/host_files.h"
#include "agents/json_tree.h"
#include "authoring/policy_text.h"
#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "policy/default_policy.h"
#include "policy/files/file_access.h"
#include "policy/files/file_view.h"
#include "policy/files/name_rules.h"

namespace bailiff::agents {
namespace {

// Claude Code moves into a work tree that it has made inside the project.
std::string WithWorktree(const std::string& project,
                         const std::string& folder) {
  if (!IsWithin(folder, project)) return project;
  const std::vector<absl::string_view> names =
      absl::StrSplit(RelativeTo(folder, project), '/');
  if (names.size() < 3 || !HoldsAgentsWorktrees(names[0], names[1])) {
    return project;
  }
  return absl::StrCat(project, "/", names[0], "/", names[1], "/", names[2]);
}

absl::StatusOr<std::string> FirstFolder(const Call& call,
                                        const std::string& resident) {
  const std::string record =
      JoinPath(AgentStateFolder(call.host, "workspaces"), resident);
  ASSIGN_OR_RETURN(const std::string folder, FollowLinks(call.folder));
  ASSIGN_OR_RETURN(const std::optional<std::string> first, ReadIfThere(record));
  if (first && IsAbsolute(*first) && IsWithin(folder, *first)) return *first;
  // No model moves these agents out of a project, but a user may.
  RETURN_IF_ERROR(SaveFile(record, folder));
  return folder;
}

// What runs outside the sandbox at the next call, or decides whether it does.
std::vector<std::string> TrustedFiles(const Call& call,
                                      const std::string& workspace) {
  std::vector<std::string> paths = {call.program, call.policy_file};
  for (const Agent& agent : AllAgents()) {
    paths.push_back(agent.SettingsFolder(call.host));
    paths.push_back(agent.HookFile(call.host));
    if (agent.kind == Agent::kCodex) {
      paths.push_back(agent.SettingsFolder(call.host) + "/config.toml");
    }
    if (std::string rules = agent.RulesFile(call.host); !rules.empty()) {
      paths.push_back(std::move(rules));
    }
  }
  // Gemini CLI gives its hooks the variables of the nearest such file.
  if (call.agent.kind == Agent::kGemini) {
    for (std::string folder = workspace; DirName(folder) != folder;
         folder = std::string(DirName(folder))) {
      paths.push_back(folder + "/.env");
    }
  }
  return paths;
}

// Those files' real paths, and the symlinks that lead to them.
absl::StatusOr<std::vector<std::string>> TrustedPlaces(
    const Call& call, const std::string& workspace) {
  std::vector<std::string> places;
  const auto add = [&](absl::string_view path, const std::string& from) {
    ASSIGN_OR_RETURN(std::string real, FollowLinks(path, &places, from));
    places.push_back(std::move(real));
    return absl::OkStatus();
  };
  for (const std::string& path : TrustedFiles(call, workspace)) {
    RETURN_IF_ERROR(add(path, "/"));
  }
  // The agents look for a shell by name, and in Codex the model picks the name.
  const std::string search = call.host.Variable("PATH");
  for (const absl::string_view entry : absl::StrSplit(search, ':')) {
    ASSIGN_OR_RETURN(const std::string folder,
                     FollowLinks(JoinPath(workspace, entry), &places));
    for (const char* shell :
         {"sh", "bash", "zsh", "pwsh", "powershell", "cmd"}) {
      RETURN_IF_ERROR(add(shell, folder));
    }
  }
  return places;
}

std::string AsGlob(absl::string_view path) {
  std::string glob;
  for (const char c : path) {
    if (absl::StrContains("\\*?[]{}", c)) glob += '\\';
    glob += c;
  }
  return glob;
}

}  // namespace

absl::StatusOr<Conversation> Conversation::Of(const Call& call,
                                              std::string workspace) {
  const std::string id = TextAt(call.message, {"session_id"});
  if (id.empty()) return absl::InvalidArgumentError("session_id is missing");
  std::string resident =
      absl::StrCat(call.agent.name, "-", Sha256(id).substr(0, 16));
  if (workspace.empty()) {
    ASSIGN_OR_RETURN(workspace, FirstFolder(call, resident));
  }
  ASSIGN_OR_RETURN(workspace, RealPath(workspace));
  if (call.agent.kind == Agent::kClaude) {
    ASSIGN_OR_RETURN(const std::string folder, FollowLinks(call.folder));
    workspace = WithWorktree(workspace, folder);
  }
  return Conversation{
      std::move(resident), std::move(workspace),
      TextAt(call.message,
             {call.agent.kind == Agent::kClaude ? "prompt_id" : "turn_id"})};
}

absl::StatusOr<HookPolicy> HookPolicy::Load(const Call& call,
                                            const std::string& workspace,
                                            v1::FilePolicy more) {
  std::string file = call.policy_file;
  if (absl::IsNotFound(StatNoFollow(file).status())) file.clear();
  const std::string source = file.empty() ? "builtin:everyday" : file;
  ASSIGN_OR_RETURN(Policy policy,
                   file.empty() ? DefaultPolicy() : Policy::Load(file));

  ASSIGN_OR_RETURN(auto scope, Scope::Create(policy, call.host, workspace));
  const FileAccess& files = scope->files;
  ASSIGN_OR_RETURN(const auto places, TrustedPlaces(call, workspace));
  for (const std::string& place : places) {
    if (files.InWritableArea(place) && !IsWithin(workspace, place) &&
        files.view().PlaceOf(place).area == FileView::Area::kGrant) {
      authoring::AddOnce(*more.mutable_protect(), AsGlob(place));
    }
  }
  if (more.ByteSizeLong() == 0) return HookPolicy{file, std::move(scope)};

  v1::Policy derived;
  derived.set_version(1);
  derived.add_extends(source);
  *derived.mutable_files() = std::move(more);
  const std::string text = authoring::SettingsText(derived);
  file = absl::StrCat(AgentStateFolder(call.host, "policies"), "/",
                      Sha256(text).substr(0, 32), ".txtpb");
  if (ReadFile(file, text.size()).value_or("") != text) {
    RETURN_IF_ERROR(SaveFile(file, text));
  }
  ASSIGN_OR_RETURN(policy, Policy::Load(file));
  ASSIGN_OR_RETURN(scope, Scope::Create(policy, call.host, workspace));
  return HookPolicy{file, std::move(scope)};
}

}  // namespace bailiff::agents
