#include "agents/hook/codex.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "agents/hook/outline.h"
#include "agents/host_files.h"
#include "agents/json_tree.h"
#include "authoring/verify/bare_process.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/words/words.h"

namespace bailiff::agents {
namespace {

// Null if the transcript does not hold it.
json::Value ReadTurnContext(const std::string& path, const std::string& turn) {
  json::Value context;
  std::ifstream transcript(path);
  for (std::string line; std::getline(transcript, line);) {
    json::Value entry;
    if (absl::StrContains(line.substr(0, 200), "\"turn_context\"") &&
        absl::StrContains(line, turn) && json::Parse(line, entry).ok() &&
        TextAt(entry, {"type"}) == "turn_context" &&
        TextAt(entry, {"payload", "turn_id"}) == turn) {
      context = *ValueAt(entry, {"payload"});
    }
  }
  return context;
}

void AddDeniedPaths(const json::Value& context, v1::FilePolicy& files) {
  const json::Value* entries =
      ValueAt(context, {"permission_profile", "file_system", "entries"});
  if (entries == nullptr) return;
  for (const json::Value& entry : entries->children) {
    if (!HasWord("deny none", TextAt(entry, {"access"}))) continue;
    for (const char* field : {"path", "pattern"}) {
      const std::string path = TextAt(entry, {"path", field});
      if (!path.empty()) files.add_hide(path);
    }
  }
}

std::vector<std::string> RuleFiles(const Call& call,
                                   const std::string& workspace) {
  std::set<std::string> folders = {
      "/etc/codex/rules", call.agent.SettingsFolder(call.host) + "/rules"};
  for (std::string folder = workspace; folder != "/";
       folder = std::string(DirName(folder))) {
    folders.insert(folder + "/.codex/rules");
    if (StatNoFollow(folder + "/.git").ok()) break;
  }
  std::vector<std::string> files;
  for (const std::string& folder : folders) {
    const auto entries = ListDirectory(folder);
    if (!entries.ok()) continue;
    for (const DirectoryEntry& entry : *entries) {
      const std::string path = JoinPath(folder, entry.name);
      if (path.ends_with(".rules") && path != call.agent.RulesFile(call.host)) {
        files.push_back(path);
      }
    }
  }
  return files;
}

// Codex puts a link to itself first on the PATH, under the name apply_patch.
absl::StatusOr<std::string> FindCodex(const Call& call,
                                      const std::string& workspace) {
  const std::string path = call.host.Variable("PATH");
  for (const char* name : {"apply_patch", "codex"}) {
    for (const absl::string_view folder : absl::StrSplit(path, ':')) {
      if (!IsAbsolute(folder) || IsWithin(CleanPath(folder), workspace))
        continue;
      const std::string real = RealPath(JoinPath(folder, name)).value_or("");
      if (absl::StartsWith(BaseName(real), "codex") &&
          !IsWithin(real, workspace)) {
        return real;
      }
    }
  }
  return absl::FailedPreconditionError(
      "only Codex can read your Codex rules, and no codex outside the "
      "workspace is on the PATH");
}

// "allow", "prompt", "forbidden", or "" if no rule matches.
absl::StatusOr<std::string> DecisionOf(verify::BareCommand check,
                                       const std::vector<std::string>& words) {
  check.arguments.insert(check.arguments.end(), words.begin(), words.end());
  ASSIGN_OR_RETURN(const Pipe input, Pipe::Create());
  ASSIGN_OR_RETURN(Pipe output, Pipe::Create());
  ASSIGN_OR_RETURN(const auto wait,
                   verify::StartBare(check, input.read, output.write));
  output.write.Close();
  const absl::StatusOr<std::string> said = ReadToEnd(output.read, 1 << 20);
  output.read.Close();
  wait();
  RETURN_IF_ERROR(said.status());
  for (const absl::string_view line : absl::StrSplit(*said, '\n')) {
    json::Value answer;
    if (json::Parse(line, answer).ok() && ValueAt(answer, {"matchedRules"})) {
      return TextAt(answer, {"decision"});
    }
  }
  return absl::FailedPreconditionError(
      absl::StrCat("Codex cannot read your Codex rules: ", *said));
}

// Codex asks about this of its own accord.
bool IsForcedRemoval(const std::vector<std::string>& words) {
  const auto rm = std::ranges::find_if(
      words, [](const std::string& word) { return BaseName(word) == "rm"; });
  if (rm != words.begin() && !HasWord("sudo env", words.front())) return false;
  return std::any_of(rm, words.end(), [](const std::string& word) {
    return word == "--force" ||
           (word.starts_with('-') && !word.starts_with("--") &&
            absl::StrContains(word, 'f'));
  });
}

// What a command runs as shell text, or "".
std::string InnerText(const std::vector<std::string>& words) {
  if (words[0] == "eval")
    return absl::StrJoin(words.begin() + 1, words.end(), " ");
  auto at = words.begin();
  if (words[0] != "trap") {
    at = std::ranges::find_if(words, [](const std::string& word) {
      return HasWord("sh bash dash zsh", BaseName(word));
    });
    if (at != words.begin() && !HasWord("sudo env", words[0])) return "";
    at = std::find_if(at, words.end(), [](const std::string& word) {
      return word.starts_with('-') && absl::StrContains(word, 'c');
    });
  }
  if (at == words.end()) return "";
  at = std::find_if(at + 1, words.end(), [](const std::string& word) {
    return !word.starts_with('-');
  });
  return at == words.end() ? "" : *at;
}

// Codex looks into `bash -lc TEXT` and its kin.
std::set<std::vector<std::string>> WithInnerCommands(
    std::vector<std::vector<std::string>> commands) {
  std::set<std::vector<std::string>> all;
  for (size_t i = 0; i < commands.size(); ++i) {
    if (!all.insert(commands[i]).second) continue;
    const auto inner = OutlineOf(InnerText(commands[i])).commands;
    commands.insert(commands.end(), inner.begin(), inner.end());
  }
  return all;
}

}  // namespace

absl::StatusOr<CodexTurn> CodexTurn::Of(const Call& call) {
  CodexTurn turn;
  ASSIGN_OR_RETURN(turn.workspace, CurrentDirectory());
  const std::string id = TextAt(call.message, {"turn_id"});
  if (id.empty()) return turn;
  const json::Value context =
      ReadTurnContext(TextAt(call.message, {"transcript_path"}), id);
  const std::string sandbox = TextAt(context, {"sandbox_policy", "type"});
  turn.sandboxed = !HasWord("danger-full-access external-sandbox", sandbox);
  // Also if it is not known, as under --ephemeral.
  if (turn.sandboxed && sandbox != "workspace-write") {
    turn.files.set_read_only_workspace(true);
  }
  if (context.type == json::Value::kNull) return turn;
  turn.approval = TextAt(context, {"approval_policy"});
  AddDeniedPaths(context, turn.files);
  return turn;
}

absl::StatusOr<Answer> AskCodexRules(const Call& call, const CodexTurn& turn,
                                     const Outline& outline) {
  verify::BareCommand check{
      .arguments = {"execpolicy", "check", "--resolve-host-executables"},
      .folder = "/",
      .environment = call.host.environment};
  std::string rules;
  for (const std::string& file : RuleFiles(call, turn.workspace)) {
    ASSIGN_OR_RETURN(const auto text, ReadIfThere(file));
    rules += text.value_or("");
    check.arguments.insert(check.arguments.end(), {"--rules", file});
  }
  check.arguments.emplace_back("--");
  const bool restricts = absl::StrContains(rules, "forbidden") ||
                         absl::StrContains(rules, "prompt");

  Answer answer;
  // A rule allows a command's words, and nothing around them.
  if (turn.approval == "untrusted" &&
      (outline.does_more || outline.commands.empty())) {
    answer = {Answer::kAsk,
              "Codex's settings need the user's approval for this text\n"};
  }
  for (const std::vector<std::string>& words :
       WithInnerCommands(outline.commands)) {
    const bool asks = turn.approval == "untrusted" || IsForcedRemoval(words);
    std::string decision;
    if (restricts || (asks && !rules.empty())) {
      ASSIGN_OR_RETURN(check.program, FindCodex(call, turn.workspace));
      ASSIGN_OR_RETURN(decision, DecisionOf(check, words));
    }
    const std::string shown = absl::StrJoin(words, " ");
    if (decision == "forbidden") {
      return Answer::Deny(
          absl::StrCat("refused: the user's Codex rules forbid ", shown));
    }
    if (decision == "prompt" || (decision.empty() && asks)) {
      answer = {Answer::kAsk, absl::StrCat("Codex's settings need the user's "
                                           "approval for ",
                                           shown, "\n")};
    }
  }
  return answer;
}

}  // namespace bailiff::agents
