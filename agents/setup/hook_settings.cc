#include "agents/setup/hook_settings.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agents/hook/outline.h"
#include "agents/json_tree.h"
#include "base/json/object.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "base/words/words.h"

namespace bailiff::agents {
namespace {

using Place = JsonText::Place;

constexpr absl::string_view kBlockOnFailure = " || exit 2";
// Gemini CLI blocks only if the hook says something too.
constexpr absl::string_view kBlockAloud =
    " || { echo 'bailiff: the hook failed' >&2; exit 2; }";

// A list inside an object at the top.
struct List {
  absl::string_view outer;
  absl::string_view inner;

  std::string Name() const { return absl::StrCat(outer, ".", inner); }
};

constexpr List kAllowRules = {"permissions", "allow"};

std::string HookLine(const Agent& agent, absl::string_view event,
                     const HookCommand& command) {
  std::vector<std::string> words = {command.program, "hook"};
  if (event != agent.event) words.emplace_back("--prompted");
  words.emplace_back(agent.name);
  words.insert(words.end(), command.flags.begin(), command.flags.end());
  if (event != agent.event) return ShellLine(words);
  return absl::StrCat(ShellLine(words), agent.kind == Agent::kGemini
                                            ? kBlockAloud
                                            : kBlockOnFailure);
}

std::string MatcherOf(const Agent& agent, absl::string_view event) {
  if (event != agent.event)
    return agent.kind == Agent::kGemini ? "ToolPermission" : "Bash";
  const std::string names =
      absl::StrJoin(agent.tools, "|", [](std::string* out, const Tool& tool) {
        absl::StrAppend(out, tool.name);
      });
  return agent.kind == Agent::kGemini ? "^(" + names + ")$" : names;
}

json::Value GroupFor(const Agent& agent, absl::string_view event,
                     const HookCommand& command) {
  json::Object hook;
  hook.Text("type", "command").Text("command", HookLine(agent, event, command));
  if (agent.kind == Agent::kGemini) {
    hook.Text("name", "bailiff").Raw("timeout", "60000");
  } else {
    hook.Raw("timeout", "60");
    if (event == agent.event) hook.Text("onFailure", "block");
  }
  json::Value group;
  json::Parse(json::Object()
                  .Text("matcher", MatcherOf(agent, event))
                  .Raw("hooks", json::Array({hook.Print()}))
                  .Print(),
              group)
      .IgnoreError();
  return group;
}

// Nothing unless the hook is Bailiff's, and does nothing else.
std::optional<HookCommand> CommandOfHook(const Agent& agent,
                                         const json::Value& hook) {
  const std::string line = TextAt(hook, {"command"});
  const auto commands = OutlineOf(line).commands;
  if (commands.empty()) return std::nullopt;
  const std::vector<std::string>& words = commands[0];
  const HookCommand command{
      words[0], std::vector<std::string>(std::ranges::find(words, "--policy"),
                                         words.end())};
  const bool by_hand = BaseName(words[0]) == "bailiff" &&
                       line == absl::StrCat(words[0], " hook ", agent.name);
  const bool by_setup = std::ranges::any_of(EventsOf(agent), [&](auto event) {
    return line == HookLine(agent, event, command);
  });
  if (!by_hand && !by_setup) return std::nullopt;
  return command;
}

bool IsOwnRule(const json::Value& rule) {
  return rule.text.starts_with("Bash(") &&
         rule.text.ends_with(" run --hooked allowed *)");
}

std::optional<Place> PlaceOfMember(const JsonText& settings, Place place,
                                   absl::string_view name) {
  const json::Value& object = settings.At(place);
  const json::Value* member = ValueAt(object, {name});
  if (member == nullptr) return std::nullopt;
  place.push_back(member - object.children.data());
  return place;
}

std::optional<Place> PlaceOfList(const JsonText& settings, const List& list) {
  const std::optional<Place> outer = PlaceOfMember(settings, {}, list.outer);
  if (!outer) return std::nullopt;
  std::optional<Place> place = PlaceOfMember(settings, *outer, list.inner);
  if (place && settings.At(*place).type != json::Value::kArray) place.reset();
  return place;
}

absl::StatusOr<Place> MakeMember(JsonText& settings, const Place& object,
                                 absl::string_view name,
                                 json::Value::Type type) {
  std::optional<Place> place = PlaceOfMember(settings, object, name);
  if (!place) {
    place = object;
    place->push_back(settings.At(object).children.size());
    RETURN_IF_ERROR(
        settings.Append(object, {.type = type, .name = std::string(name)}));
  }
  if (settings.At(*place).type == type) return *place;
  return absl::InvalidArgumentError(absl::StrCat(
      "line ", settings.At(*place).line, ": \"", name, "\" is not ",
      type == json::Value::kArray ? "a list" : "an object"));
}

absl::StatusOr<Place> MakeList(JsonText& settings, const List& list) {
  ASSIGN_OR_RETURN(const Place outer,
                   MakeMember(settings, {}, list.outer, json::Value::kObject));
  return MakeMember(settings, outer, list.inner, json::Value::kArray);
}

Place Beneath(Place place, size_t position) {
  place.push_back(position);
  return place;
}

// But for the group at `spared`.
absl::Status RemoveGroups(const Agent& agent, const Place& list,
                          std::optional<size_t> spared, JsonText& settings) {
  for (size_t i = settings.At(list).children.size(); i-- > 0;) {
    const auto hooks = PlaceOfMember(settings, Beneath(list, i), "hooks");
    if (!hooks || i == spared) continue;
    bool removed = false;
    for (size_t j = settings.At(*hooks).children.size(); j-- > 0;) {
      if (!CommandOfHook(agent, settings.At(*hooks).children[j])) continue;
      RETURN_IF_ERROR(settings.Remove(Beneath(*hooks, j)));
      removed = true;
    }
    // Codex trusts a hook by its position, so none may move.
    const bool holds_a_place = agent.kind == Agent::kCodex &&
                               i + 1 < settings.At(list).children.size();
    if (removed && settings.At(*hooks).children.empty() && !holds_a_place) {
      RETURN_IF_ERROR(settings.Remove(Beneath(list, i)));
    }
  }
  return absl::OkStatus();
}

absl::Status RemoveRules(const Place& list, absl::string_view spared,
                         JsonText& settings) {
  for (size_t i = settings.At(list).children.size(); i-- > 0;) {
    const json::Value& rule = settings.At(list).children[i];
    if (IsOwnRule(rule) && rule.text != spared) {
      RETURN_IF_ERROR(settings.Remove(Beneath(list, i)));
    }
  }
  return absl::OkStatus();
}

absl::Status AddRule(const std::string& program, JsonText& settings) {
  const std::string rule =
      absl::StrCat("Bash(", ShellWord(program), " run --hooked allowed *)");
  ASSIGN_OR_RETURN(const Place list, MakeList(settings, kAllowRules));
  RETURN_IF_ERROR(RemoveRules(list, rule, settings));
  if (std::ranges::count(settings.At(list).children, rule, &json::Value::text) >
      0) {
    return absl::OkStatus();
  }
  return settings.Append(list, {.type = json::Value::kString, .text = rule});
}

absl::Status AddGroup(const Agent& agent, absl::string_view event,
                      const HookCommand& command, JsonText& settings) {
  const json::Value group = GroupFor(agent, event, command);
  ASSIGN_OR_RETURN(const Place list, MakeList(settings, {"hooks", event}));
  std::optional<size_t> own;
  if (const std::optional<FoundHook> found = FindHook(agent, event, settings)) {
    const json::Value& old = settings.At(list).children[found->position];
    if (ValueAt(old, {"hooks"})->children.size() == 1) own = found->position;
  }
  RETURN_IF_ERROR(RemoveGroups(agent, list, own, settings));
  if (!own) return settings.Append(list, group);
  return IsSameTree(settings.At(Beneath(list, *own)), group)
             ? absl::OkStatus()
             : settings.Replace(Beneath(list, *own), group);
}

// In the opposite order to that in which they are added.
std::vector<List> ListsOf(const Agent& agent) {
  return {agent.kind == Agent::kClaude ? kAllowRules
                                       : List{"hooks", agent.prompt_event},
          {"hooks", agent.event}};
}

}  // namespace

std::vector<absl::string_view> EventsOf(const Agent& agent) {
  if (agent.prompt_event.empty()) return {agent.event};
  return {agent.event, agent.prompt_event};
}

std::optional<FoundHook> FindHook(const Agent& agent, absl::string_view event,
                                  const JsonText& settings) {
  const json::Value* groups = ValueAt(settings.root(), {"hooks", event});
  for (size_t i = 0; groups != nullptr && i < groups->children.size(); ++i) {
    const json::Value* hooks = ValueAt(groups->children[i], {"hooks"});
    if (hooks == nullptr) continue;
    for (const json::Value& hook : hooks->children) {
      const std::optional<HookCommand> command = CommandOfHook(agent, hook);
      if (command) return FoundHook{i, *command};
    }
  }
  return std::nullopt;
}

absl::Status AddHook(const Agent& agent, const HookCommand& command,
                     JsonText& settings) {
  for (const absl::string_view event : EventsOf(agent)) {
    RETURN_IF_ERROR(AddGroup(agent, event, command, settings));
  }
  return agent.kind == Agent::kClaude ? AddRule(command.program, settings)
                                      : absl::OkStatus();
}

absl::Status RemoveHook(const Agent& agent, absl::string_view kept,
                        JsonText& settings) {
  for (const List& list : ListsOf(agent)) {
    std::optional<Place> place = PlaceOfList(settings, list);
    if (!place) continue;
    const std::string before = settings.text();
    RETURN_IF_ERROR(list.outer == kAllowRules.outer
                        ? RemoveRules(*place, "", settings)
                        : RemoveGroups(agent, *place, std::nullopt, settings));
    if (settings.text() == before) continue;
    for (const std::string& name : {list.Name(), std::string(list.outer)}) {
      if (!settings.At(*place).children.empty() || HasWord(kept, name)) break;
      RETURN_IF_ERROR(settings.Remove(*place));
      place->pop_back();
    }
  }
  return absl::OkStatus();
}

std::string ContainersThere(const Agent& agent, const JsonText& settings) {
  std::string names;
  for (const List& list : ListsOf(agent)) {
    if (ValueAt(settings.root(), {list.outer}) != nullptr) {
      absl::StrAppend(&names, " ", list.outer);
    }
    if (PlaceOfList(settings, list)) absl::StrAppend(&names, " ", list.Name());
  }
  return names;
}

std::string CodexEventName(absl::string_view event) {
  return absl::StrReplaceAll(FromCamelCase(event).substr(1), {{"-", "_"}});
}

std::string CodexHookDigest(const Agent& codex, absl::string_view event,
                            const HookCommand& command) {
  // With its defaults filled in, and its names in order.
  json::Object hook;
  hook.Flag("async", false).Text("command", HookLine(codex, event, command));
  if (event == codex.event) hook.Text("onFailure", "block");
  hook.Raw("timeout", "60").Text("type", "command");
  return "sha256:" + Sha256(json::Object()
                                .Text("event_name", CodexEventName(event))
                                .Raw("hooks", json::Array({hook.Print()}))
                                .Text("matcher", MatcherOf(codex, event))
                                .Print());
}

}  // namespace bailiff::agents
