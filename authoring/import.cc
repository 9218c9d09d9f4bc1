#include "authoring/import.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "bailiff/policy.h"
#include "base/json/value.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/words/words.h"
#include "policy/files/path_pattern.h"
#include "policy/load/settings.h"
#include "policy/load/text/encoding.h"

namespace bailiff::authoring {
namespace {

// Lists of strings that carry over as they are. Claude Code has the same ones
// under "sandbox".
struct ListSetting {
  absl::string_view key;
  std::string* (*add)(v1::Policy&);
};

constexpr ListSetting kListSettings[] = {
    {"network.allowedDomains",
     [](v1::Policy& to) { return to.mutable_network()->add_allow_host(); }},
    {"network.deniedDomains",
     [](v1::Policy& to) { return to.mutable_network()->add_deny_host(); }},
    {"network.allowUnixSockets",
     [](v1::Policy& to) { return to.mutable_files()->add_socket(); }},
    {"filesystem.allowRead",
     [](v1::Policy& to) { return to.mutable_files()->add_read(); }},
    {"filesystem.denyRead",
     [](v1::Policy& to) { return to.mutable_files()->add_hide(); }},
    {"filesystem.allowWrite",
     [](v1::Policy& to) { return to.mutable_files()->add_write(); }},
    {"filesystem.denyWrite",
     [](v1::Policy& to) { return to.mutable_files()->add_protect(); }},
    {"permissions.additionalDirectories",
     [](v1::Policy& to) { return to.mutable_files()->add_read(); }},
};

constexpr std::pair<absl::string_view, v1::Verdict> kPermissionLists[] = {
    {"permissions.allow", v1::ALLOW},
    {"permissions.ask", v1::ASK},
    {"permissions.deny", v1::DENY}};

constexpr absl::string_view kSettingGroups =
    "permissions sandbox network filesystem";

constexpr std::pair<absl::string_view, absl::string_view> kKnownGaps[] = {
    {"network.allowLocalBinding",
     "commands can always listen on their own loopback; network.listen_port "
     "publishes a port"},
    {"network.allowAllUnixSockets", "list each socket in files.socket"},
    {"enableWeakerNestedSandbox",
     "sandbox { minimum: REDUCED } accepts a weaker sandbox"},
    {"excludedCommands", "no command runs outside the sandbox"},
    {"env", "it may hold secrets; use env.set or env.pass"},
};

constexpr absl::string_view kAboveHomes = "~ / /home /Users /root";

class Importer {
 public:
  explicit Importer(bool claude_code) : claude_code_(claude_code) {
    policy_.set_version(1);
    // One asks about other commands, and the other has no rules on commands.
    policy_.set_default_verdict(claude_code ? v1::ASK : v1::ALLOW);
    policy_.mutable_files()->set_toolchains(true);
    if (!claude_code) policy_.mutable_files()->set_read_only_workspace(true);
  }

  void AddMembers(const json::Value& object, const std::string& prefix) {
    for (const json::Value& member : object.children) {
      const std::string path = prefix + member.name;
      if (member.type == json::Value::kObject &&
          HasWord(kSettingGroups, member.name)) {
        AddMembers(member, path + ".");
      } else if (member.name != "$schema" &&
                 member.type != json::Value::kNull) {
        AddMember(member, path);
      }
    }
  }

  Draft Finish(const std::string& name) {
    Skip(claude_code_ ? "the read-only commands that Claude Code allows unasked"
                      : "reading the whole machine by default",
         claude_code_
             ? "extend builtin:read-only for them, and set read_only_workspace "
               "to false"
             : "commands read the system and the workspace; list more in "
               "files.read");
    Draft draft{Comment(absl::StrCat(
        "Converted from ", BaseName(name), ", the settings of ",
        claude_code_ ? "Claude Code. Unlike there, each program in a package "
                       "script needs a rule too, and so do wrappers such as "
                       "timeout."
                     : "sandbox-runtime, which has no rules on commands."))};
    absl::StrAppend(&draft.text, SettingsText(policy_), "\n");
    for (const std::string& note : notes_) draft.text += Comment(note);
    draft.notes = std::move(notes_);
    return draft;
  }

 private:
  void Skip(absl::string_view what, absl::string_view why) {
    notes_.push_back(absl::StrCat("not carried over: ", what, ": ", why));
  }

  void AddMember(const json::Value& member, const std::string& path) {
    const absl::string_view key = absl::StripPrefix(path, "sandbox.");
    const auto* list = std::ranges::find(kListSettings, key, &ListSetting::key);
    const auto* permissions =
        std::ranges::find(kPermissionLists, key,
                          &std::pair<absl::string_view, v1::Verdict>::first);
    if (list == std::end(kListSettings) &&
        permissions == std::end(kPermissionLists)) {
      return AddSingle(member, key, path);
    }
    const bool is_list = member.type == json::Value::kArray;
    for (const json::Value& entry :
         is_list ? std::span(member.children) : std::span(&member, 1)) {
      absl::StatusOr<v1::Policy> part =
          absl::InvalidArgumentError("it is no string");
      if (entry.type == json::Value::kString) {
        part = list == std::end(kListSettings)
                   ? ConvertPermission(entry.text, permissions->second)
                   : ConvertListEntry(*list, entry.text);
      }
      if (const absl::Status added = Add(part); !added.ok()) {
        Skip(absl::StrCat(path, " ", loading::Literal(entry.text)),
             added.message());
      }
    }
  }

  void AddSingle(const json::Value& member, absl::string_view key,
                 const std::string& path) {
    if (key == "permissions.defaultMode") {
      const std::string mode =
          absl::AsciiStrToLower(absl::StripAsciiWhitespace(member.text));
      if (mode == "dontask") return policy_.set_default_verdict(v1::DENY);
      if (mode == "default") return;
      return Skip(absl::StrCat(path, " ", loading::Literal(member.text)),
                  "only default and dontAsk have a default verdict");
    }
    // Bailiff's sandbox is always on.
    if (key == "enabled") return;
    for (const auto& [known, why] : kKnownGaps) {
      if (key == known)
        return member.text == "false" ? void() : Skip(path, why);
    }
    Skip(path, "Bailiff has no such setting");
  }

  absl::StatusOr<v1::Policy> ConvertListEntry(const ListSetting& list,
                                              absl::string_view text) const {
    v1::Policy part;
    if (!absl::StartsWith(list.key, "filesystem.")) {
      *list.add(part) = std::string(text);
      return part;
    }
    const std::string path = text.empty() ? "" : CleanPath(text);
    if (path == "." && absl::StartsWith(list.key, "filesystem.allow")) {
      if (list.key == "filesystem.allowWrite" && !claude_code_) {
        part.mutable_files()->set_read_only_workspace(false);
      }
    } else if (!path.empty() && IsWithin(path, "/tmp")) {
      return absl::InvalidArgumentError("commands have a private /tmp");
    } else if (list.key == "filesystem.denyRead" &&
               HasWord(kAboveHomes, path)) {
      return absl::InvalidArgumentError(
          "it is out of reach already, but for the system, the workspace and "
          "toolchains");
    } else {
      *list.add(part) = path;
    }
    return part;
  }

  absl::Status Add(const absl::StatusOr<v1::Policy>& part) {
    RETURN_IF_ERROR(part.status());
    RETURN_IF_ERROR(CheckLoads(*part));
    const v1::FilePolicy& files = part->files();
    for (const auto* paths : {&files.read(), &files.write(), &files.hide(),
                              &files.protect(), &files.socket()}) {
      for (const std::string& path : *paths) {
        RETURN_IF_ERROR(PathPattern::Parse(path, "/a/b", "/c/d").status());
      }
    }
    if (seen_.insert(SettingsText(*part)).second) policy_.MergeFrom(*part);
    return absl::OkStatus();
  }

  const bool claude_code_;
  v1::Policy policy_;
  absl::flat_hash_set<std::string> seen_;
  std::vector<std::string> notes_;
};

}  // namespace

absl::StatusOr<Draft> ImportSettings(absl::string_view bytes,
                                     const std::string& name) {
  const auto fail = [&](absl::string_view why) {
    return absl::InvalidArgumentError(absl::StrCat(name, ": ", why));
  };
  const absl::StatusOr<std::string> text = loading::DecodeText(bytes);
  if (!text.ok()) return fail(text.status().message());
  json::Value settings;
  if (const absl::Status parsed = json::Parse(*text, settings); !parsed.ok()) {
    return fail(parsed.message());
  }
  const auto has = [&](absl::string_view key) {
    const json::Value* member = settings.Find(key);
    return member != nullptr && member->type == json::Value::kObject;
  };
  const bool claude_code = has("permissions") || has("sandbox");
  if (!claude_code && !has("network") && !has("filesystem")) {
    return fail(
        "it has neither Claude Code's \"permissions\" or \"sandbox\" nor "
        "sandbox-runtime's \"network\" or \"filesystem\"");
  }
  Importer importer(claude_code);
  importer.AddMembers(settings, "");
  Draft draft = importer.Finish(name);
  RETURN_IF_ERROR(Policy::Parse(draft.text, "the converted policy").status());
  return draft;
}

}  // namespace bailiff::authoring
