#include "agents/agent.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/platform.h"

namespace bailiff::agents {
namespace {

using Use = Tool::Use;
using Base = OwnFiles::Base;

constexpr Tool kClaudeTools[] = {
    {"Bash", Use::kShell, "command"},
    {"Monitor", Use::kShell, "command"},
    {"PowerShell", Use::kForeignShell},
    {"Skill", Use::kUnseenShell},
    {"Read", Use::kRead, "file_path"},
    {"LSP", Use::kRead, "filePath"},
    {"Write", Use::kWrite, "file_path"},
    {"Edit", Use::kWrite, "file_path"},
    {"MultiEdit", Use::kWrite, "file_path"},
    {"NotebookEdit", Use::kWrite, "notebook_path"},
    {"Glob", Use::kList, "path", "pattern"},
    {"Grep", Use::kSearch, "path", "glob"},
};
constexpr OwnFiles kClaudeFiles[] = {
    {Base::kTranscripts, "memory/**", true},
    {Base::kSettings, "plans/**", true},
    {Base::kTranscripts, "**"},
    {Base::kSettings, "CLAUDE.md"},
    {Base::kSettings, "skills/**"},
    {Base::kSettings, "plugins/**/skills/**"},
    // The output of background commands.
    {Base::kTemporary, "claude-*/*/*/tasks/*"},
};

constexpr Tool kCodexTools[] = {
    {"Bash", Use::kShell, "command"},
    {"apply_patch", Use::kPatch, "command"},
    {"view_image", Use::kRead, "path"},
};

constexpr Tool kGeminiTools[] = {
    {"run_shell_command", Use::kShell, "command", "dir_path"},
    {"read_file", Use::kRead, "file_path"},
    {"read_many_files", Use::kReadMany, "include"},
    {"write_file", Use::kWrite, "file_path"},
    {"replace", Use::kWriteNearest, "file_path"},
    {"list_directory", Use::kList, "dir_path"},
    {"glob", Use::kList, "dir_path", "pattern"},
    {"grep_search", Use::kSearch, "dir_path", "include_pattern"},
    {"search_file_content", Use::kSearch, "dir_path", "include_pattern"},
};
constexpr OwnFiles kGeminiFiles[] = {
    {Base::kSettings, "GEMINI.md", true},
    {Base::kSettings, "tmp/**/plans/**", true},
    {Base::kSettings, "tmp/*/memory/**", true},
    {Base::kSettings, "tmp/**/tool-outputs/**"},
    {Base::kSettings, "tmp/*/images/**"},
    {Base::kSettings, "skills/**"},
    {Base::kSettings, "extensions/*/skills/**"},
    {Base::kHome, ".agents/skills/**"},
};

constexpr Tool kOpenCodeTools[] = {
    {"bash", Use::kShell, "command", "workdir"},
    {"read", Use::kRead, "filePath"},
    {"lsp", Use::kRead, "filePath"},
    {"write", Use::kWrite, "filePath"},
    {"edit", Use::kWrite, "filePath"},
    {"apply_patch", Use::kPatch, "patchText"},
    {"glob", Use::kList, "path", "pattern"},
    {"grep", Use::kSearch, "path", "include"},
};
constexpr OwnFiles kOpenCodeFiles[] = {
    {Base::kWorkspace, ".opencode/plans/*.md", true},
    {Base::kData, "opencode/plans/*.md", true},
    {Base::kData, "opencode/tool-output/**"},
    {Base::kSettings, "skill*/**"},
    {Base::kHome, ".agents/skills/**"},
    {Base::kHome, ".claude/skills/**"},
};

constexpr Agent kAgents[] = {
    {Agent::kClaude, "claude", "Claude Code", "PreToolUse", "", kClaudeTools,
     kClaudeFiles,
     "WebFetch, WebSearch, Artifact, EnterWorktree, MCP tools, other hooks, "
     "the ! commands of skills, and the @ files and ! commands that you type"},
    {Agent::kCodex,
     "codex",
     "Codex",
     "PreToolUse",
     "PermissionRequest",
     kCodexTools,
     {},
     "web search, MCP tools, other hooks, and the ! commands that you type"},
    {Agent::kGemini, "gemini", "Gemini CLI", "BeforeTool", "Notification",
     kGeminiTools, kGeminiFiles,
     "any tool under --acp or in a folder that Gemini CLI does not trust, "
     "web_fetch, "
     "google_web_search, MCP tools, other hooks, and the @ files and ! "
     "commands that you type"},
    {Agent::kOpenCode, "opencode", "OpenCode", "", "", kOpenCodeTools,
     kOpenCodeFiles,
     "webfetch, websearch, MCP and custom tools, formatters, language servers, "
     "other plugins, and the @ files and ! commands that you type"},
};

}  // namespace

std::string FolderFrom(const Host& host, const std::string& variable,
                       absl::string_view usual) {
  const std::string named = host.Variable(variable);
  return CleanPath(IsAbsolute(named) ? named : JoinPath(host.home, usual));
}

std::string Agent::SettingsFolder(const Host& host) const {
  switch (kind) {
    case kClaude:
      return FolderFrom(host, "CLAUDE_CONFIG_DIR", ".claude");
    case kCodex:
      return FolderFrom(host, "CODEX_HOME", ".codex");
    case kGemini:
      return JoinPath(FolderFrom(host, "GEMINI_CLI_HOME", "."), ".gemini");
    case kOpenCode:
      break;
  }
  return JoinPath(FolderFrom(host, "XDG_CONFIG_HOME", ".config"), "opencode");
}

std::string Agent::HookFile(const Host& host) const {
  return JoinPath(SettingsFolder(host), kind == kCodex ? "hooks.json"
                                        : kind == kOpenCode
                                            ? "plugins/bailiff.js"
                                            : "settings.json");
}

std::string Agent::RulesFile(const Host& host) const {
  if (kind != kCodex && kind != kGemini) return "";
  return JoinPath(SettingsFolder(host), kind == kCodex
                                            ? "rules/bailiff.rules"
                                            : "policies/bailiff.toml");
}

std::span<const Agent> AllAgents() { return kAgents; }

absl::StatusOr<const Agent*> FindAgent(absl::string_view name) {
  for (const Agent& agent : kAgents) {
    if (agent.name == absl::AsciiStrToLower(name)) return &agent;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("there is no agent '", name,
                   "': give claude, codex, gemini or opencode"));
}

absl::Status CheckHooksWork(const Host& host) {
  if (host.platform->has_mounts) return absl::OkStatus();
  return absl::UnimplementedError(
      "an agent's commands need a resident sandbox, which only Linux has. Use "
      "bailiff mcp");
}

std::string AgentPolicyFile(const Host& host) {
  return JoinPath(FolderFrom(host, "XDG_CONFIG_HOME", ".config"),
                  "bailiff/policy.txtpb");
}

std::string AgentStateFolder(const Host& host, absl::string_view name) {
  return absl::StrCat(host.StateDirectory(), "/agents/", name);
}

}  // namespace bailiff::agents
