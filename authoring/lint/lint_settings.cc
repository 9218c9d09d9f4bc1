#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "authoring/lint/lint.h"
#include "authoring/show.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/environment/variable_names.h"
#include "policy/files/name_rules.h"
#include "policy/files/trail.h"
#include "policy/files/wish.h"
#include "policy/glob/glob.h"
#include "policy/load/ceilings/grant_cover.h"
#include "policy/network/host_pattern.h"
#include "policy/rules/cover.h"
#include "policy/rules/rule_set.h"

namespace bailiff::authoring {
namespace {

struct BroadValue {
  absl::string_view path;
  // Values without their quotes, separated by spaces. "%" is any value. A
  // setting's pattern counts if it matches one.
  absl::string_view values;
  absl::string_view effect;
};

constexpr BroadValue kBroadValues[] = {
    {"default_verdict", "ALLOW", "allows every command that no rule refuses"},
    {"files.socket", "%", "lets commands act through whatever listens there"},
    {"network.share_host_network", "true",
     "opens the whole network, and the host's own ports"},
    {"env.allow_set",
     "LD_PRELOAD LD_LIBRARY_PATH LD_AUDIT PATH BASH_ENV ENV NODE_OPTIONS "
     "GIT_SSH GIT_SSH_COMMAND GIT_EXEC_PATH GIT_CONFIG_COUNT",
     "lets a command load code into allowed programs"},
    {"sandbox.minimum", "NONE", "accepts running without a sandbox"},
    {"sandbox.maximum", "NONE REDUCED", "switches protections off"},
    {"sandbox.allow_syscall", "%", "exposes more of the kernel"},
    {"sandbox.allow_browsers", "true", "exposes more of the kernel"},
    {"git.sign_commits", "true", "lets commands sign any commit or tag as you"},
    {"packages.install_scripts", "*", "runs every dependency's scripts"},
    {"packages.fetch", "*", "lets npx fetch and run any package"},
    {"packages.allow_setting", "*", "lets a project choose what npm runs"},
};

// Beneath /opt and /var, projects keep their own data.
bool IsOfSystem(absl::string_view path) {
  return path == "/opt" || path == "/var" ||
         IsWithinAny(path, {"/usr", "/bin", "/sbin", "/lib", "/etc", "/boot"});
}

absl::string_view Unquoted(absl::string_view value) {
  return value.size() > 1 && value[0] == '"' ? value.substr(1, value.size() - 2)
                                             : value;
}

bool IsBroadHost(absl::string_view entry) {
  if (absl::StartsWith(entry, "*")) {
    const absl::string_view name = entry.substr(0, entry.find(':'));
    return std::ranges::count(absl::StripSuffix(name, "."), '.') < 2;
  }
  const size_t slash = entry.find('/');
  if (slash == entry.npos) return false;
  // A range whose prefix has one digit.
  return entry.substr(slash + 1, entry.find_first_of(":]", slash) - slash - 1)
             .size() == 1;
}

bool LacksLocalPort(absl::string_view entry) {
  const auto pattern = ports::HostPattern::Parse(entry);
  return pattern.ok() && pattern->IsLoopback() && !pattern->port();
}

// In doubt the answer is yes.
bool MayOverlap(absl::string_view one, absl::string_view other) {
  const auto first = ports::HostPattern::Parse(one);
  const auto second = ports::HostPattern::Parse(other);
  if (first.ok() && second.ok() && first->port() && second->port() &&
      first->port() != second->port()) {
    return false;
  }
  return loading::HostCovers(one, other) || loading::HostCovers(other, one) ||
         absl::StrContains(one, '/') || absl::StrContains(other, '/') ||
         (ports::NamesLoopback(one) && ports::NamesLoopback(other));
}

class SettingsLinter {
 public:
  // `usual` has the default masks, over a home that is granted whole.
  SettingsLinter(const Scope& scope, FileAccess usual,
                 std::vector<LintFinding>& found)
      : scope_(scope), usual_(std::move(usual)), found_(found) {}

  void Check(const loading::Setting& setting, const std::string& origin) {
    setting_ = &setting;
    origin_ = origin;
    const absl::string_view value = Unquoted(setting.value);
    for (const BroadValue& broad : kBroadValues) {
      const std::vector<absl::string_view> values =
          absl::StrSplit(broad.values, ' ');
      const auto covers = [&](absl::string_view one) {
        return one == "%" || StarMatches(value, one);
      };
      if (setting.path == broad.path && std::ranges::any_of(values, covers)) {
        Add(kBroad, broad.effect);
      }
    }
    if (setting.path == "network.allow_host" && IsBroadHost(value)) {
      Add(kBroad, "lets commands send what they can read to almost anyone");
    } else if (setting.path == "network.allow_host" && LacksLocalPort(value)) {
      Add(kNoEffect,
          "needs a port, since programs do not ask the proxy for this machine");
    } else if (setting.path == "network.allow_request") {
      CheckLimit(static_cast<const v1::RequestRule&>(Entry()));
    } else if (setting.path == "network.credential") {
      CheckCredential(static_cast<const v1::Credential&>(Entry()));
    } else if (setting.path == "env.pass") {
      CheckPassed(value);
    } else if (setting.path == "env.set") {
      CheckSet();
    } else if (setting.path == "files.read" || setting.path == "files.write") {
      CheckPath(setting.path == "files.write");
    }
  }

 private:
  void Add(absl::string_view kind, absl::string_view effect) {
    found_.push_back(
        {kind, origin_, absl::StrCat(setting_->Line(), " ", effect)});
  }

  const google::protobuf::Message& block() const {
    return *setting_->place.message;
  }
  const google::protobuf::FieldDescriptor* field() const {
    return block().GetDescriptor()->FindFieldByNumber(setting_->place.field);
  }

  const google::protobuf::Message& Entry() const {
    return block().GetReflection()->GetRepeatedMessage(block(), field(),
                                                       setting_->place.index);
  }

  void CheckLimit(const v1::RequestRule& rule) {
    for (const std::string& open :
         scope_.policy.settings().network().allow_host()) {
      for (const std::string& host : rule.host()) {
        if (!loading::HostCovers(open, host)) continue;
        return Add(kNoEffect, absl::StrCat("does not limit ", host,
                                           ", since allow_host \"", open,
                                           "\" allows every request"));
      }
    }
  }

  void CheckCredential(const v1::Credential& credential) {
    v1::NetworkPolicy all = scope_.policy.settings().network();
    for (const v1::Rule& rule : scope_.policy.settings().rule())
      all.MergeFrom(rule.network());
    if (all.unlisted_host() == v1::ASK) return;
    for (const v1::RequestRule& rule : all.allow_request()) {
      all.mutable_allow_host()->MergeFrom(rule.host());
    }
    for (const std::string& host : credential.host()) {
      if (std::ranges::none_of(all.allow_host(), [&](const std::string& open) {
            return MayOverlap(open, host);
          })) {
        return Add(kNoEffect,
                   absl::StrCat("does not open ", host,
                                ", and no allow_host or allow_request does"));
      }
    }
  }

  void CheckPassed(absl::string_view name) {
    if (name.find_first_not_of("*_") == name.npos) {
      Add(kBroad, "passes every variable that does not look secret");
    } else if (!absl::StrContains(name, '*') &&
               LooksSecret(name, scope_.host.Variable(std::string(name)))) {
      Add(kSecret, "passes a secret to every command");
    }
  }

  // The message leaves the value out, since lint's output goes to logs.
  void CheckSet() {
    const auto& entry = Entry();
    const auto text = [&](const google::protobuf::FieldDescriptor* part) {
      return entry.GetReflection()->GetString(entry, part);
    };
    const std::string name = text(entry.GetDescriptor()->map_key());
    const std::string value = text(entry.GetDescriptor()->map_value());
    // Not a switch, such as USE_AUTH=false.
    bool on = false;
    if (value.empty() || absl::SimpleAtob(value, &on) ||
        !LooksSecret(name, value)) {
      return;
    }
    found_.push_back(
        {kSecret, origin_,
         absl::StrCat("env.set gives every command ", name,
                      ", a secret that is written in the policy")});
  }

  void CheckPath(bool write) {
    const FileAccess& files = scope_.files;
    const auto patterns =
        PathPattern::Parse(block().GetReflection()->GetRepeatedString(
                               block(), field(), setting_->place.index),
                           files.workspace(), files.home());
    for (const PathPattern& pattern :
         patterns.value_or(std::vector<PathPattern>())) {
      for (const std::string& path : PathsToJudge(pattern)) {
        if (CheckOnePath(FollowTrail(path).end, pattern, write)) return;
      }
    }
  }

  // A glob that picks some of the home's entries opens those, and not the home.
  std::vector<std::string> PathsToJudge(const PathPattern& pattern) const {
    if (FollowTrail(pattern.base()).end != scope_.files.home() ||
        pattern.literal() || pattern.MayMatchName("any", LetterCase::kExact)) {
      return {pattern.base()};
    }
    return pattern.Expand().value_or(std::vector{pattern.base()});
  }

  // Returns whether it found something.
  bool CheckOnePath(const std::string& path, const PathPattern& pattern,
                    bool write) {
    const FileAccess& files = scope_.files;
    const NameClass usually = usual_.Classify(path);
    const bool in_workspace = IsWithin(path, files.workspace());
    const bool env_glob =
        pattern.SpellsName() &&
        (pattern.MayMatchName(".env", LetterCase::kAny) ||
         pattern.MayMatchName(".env.local", LetterCase::kAny)) &&
        !pattern.literal();
    if (!usually.hidden.empty() || env_glob || path == "/etc/shadow") {
      Add(kSecret, "opens credentials to every command");
    } else if (write && IsOnHostsPath(path, pattern.literal())) {
      Add(kWritablePath,
          "lets commands change programs that your own PATH finds");
    } else if (write && !usually.protect.empty()) {
      Add(kBroad, "lets commands change what your own tools will run");
    } else if (!in_workspace && IsWithin(files.home(), path)) {
      Add(kBroad, path == files.home() ? "opens the whole home"
                                       : "opens far more than a project needs");
    } else if (path == "/etc" || (write && !in_workspace && IsOfSystem(path))) {
      Add(kBroad, "opens the system's own files");
    } else {
      return false;
    }
    return true;
  }

  bool IsOnHostsPath(const std::string& path, bool whole) const {
    const char* separator = scope_.platform().path_list_separator;
    for (const absl::string_view entry :
         absl::StrSplit(scope_.host.Variable("PATH"), separator)) {
      const std::string named = PathFromUser(entry).value_or("");
      if (!IsAbsolute(named)) continue;
      const std::string folder = FollowTrail(named).end;
      if (DirName(path) == folder ||
          (whole ? IsWithin(folder, path) : folder == path)) {
        return true;
      }
    }
    return false;
  }

  const Scope& scope_;
  const FileAccess usual_;
  std::vector<LintFinding>& found_;
  // The one that is being checked.
  const loading::Setting* setting_ = nullptr;
  std::string origin_;
};

void LintCommandsPath(const Scope& scope, const Origins& origins,
                      std::vector<LintFinding>& found) {
  std::string origin = "default";
  for (const loading::Setting& one :
       loading::ListSettings(scope.policy.settings())) {
    if ((one.path == "env.set" && one.value.starts_with("{ key: \"PATH\"")) ||
        (one.path == "files.persistent_home" && one.value == "true")) {
      origin = origins.Of(one);
    }
  }
  for (const std::string& folder : scope.programs.trusted_path()) {
    if (!scope.files.InWritableArea(FollowTrail(folder).end)) continue;
    found.push_back({kWritablePath, origin,
                     absl::StrCat("commands can write ", PathForUser(folder),
                                  ", which is on their PATH")});
  }
}

}  // namespace

absl::Status LintSettings(const Scope& scope, std::vector<LintFinding>& found) {
  ASSIGN_OR_RETURN(const Policy whole_home,
                   Policy::Parse("version: 1 files { write: \"~\" }"));
  ASSIGN_OR_RETURN(
      FileAccess usual,
      FileAccess::Create(whole_home, scope.host, scope.files.workspace()));
  SettingsLinter linter(scope, std::move(usual), found);
  const Policy& policy = scope.policy;
  const Origins origins(policy);
  for (const loading::Setting& one : loading::ListSettings(policy.settings())) {
    linter.Check(one, origins.Of(one));
  }
  for (const CompiledRule& rule : policy.rules().all()) {
    if (!matching::HasGrants(*rule.settings)) continue;
    const v1::Policy grants = loading::GrantsOf(*rule.settings);
    for (const loading::Setting& one : loading::ListSettings(grants)) {
      linter.Check(one, rule.origin);
    }
  }
  LintCommandsPath(scope, origins, found);
  for (const std::string& line : policy.Overruled()) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(line, absl::MaxSplits(": ", 1));
    found.push_back({kOverruled, parts.first,
                     parts.second + " goes beyond a ceiling, and is cut back"});
  }
  return absl::OkStatus();
}

}  // namespace bailiff::authoring
