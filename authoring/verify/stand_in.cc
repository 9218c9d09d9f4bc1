#include "authoring/verify/stand_in.h"

#include <algorithm>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/name_rules.h"
#include "re2/re2.h"

namespace bailiff::verify {
namespace {

using Entries = google::protobuf::RepeatedPtrField<std::string>;

constexpr int kMostEntriesTried = 100;
constexpr uint64_t kProbeTimeLimitMs = 30'000;

// The user's folders, for which a site has stand-ins.
struct Places {
  // The same place in a site, if it is in one of the two.
  std::string Move(const std::string& entry) const {
    const std::string path = Absolute(entry);
    const bool in_workspace = !workspace.empty() && IsWithin(path, workspace);
    // Where one holds the other, the inner one counts.
    for (const std::string& folder : {home, RealPath(home).value_or(home)}) {
      if (IsWithin(path, folder) &&
          (!in_workspace || workspace.size() <= folder.size())) {
        return absl::StrCat("~/", RelativeTo(path, folder));
      }
    }
    return in_workspace ? absl::StrCat("./", RelativeTo(path, workspace))
                        : PathFromUser(entry).value_or(entry);
  }

  // A grant of a folder above them opens the stand-ins too.
  void MoveGrants(Entries& entries) const {
    Entries moved;
    for (const std::string& entry : entries) {
      moved.Add(Move(entry));
      const std::string path = Absolute(entry);
      if (path != home && IsWithin(home, path)) moved.Add("~");
      if (!workspace.empty() && path != workspace &&
          IsWithin(workspace, path)) {
        moved.Add("../outside");
      }
    }
    entries = std::move(moved);
  }

  // A relative entry stays so.
  std::string Absolute(const std::string& entry) const {
    if (entry == "~" || entry.starts_with("~/")) {
      return CleanPath(home + entry.substr(1));
    }
    return CleanPath(PathFromUser(entry).value_or(entry));
  }

  std::string workspace;
  std::string home;
};

bool StaysInSite(const std::string& entry) {
  return !IsAbsolute(PathFromUser(entry).value_or("/")) &&
         !absl::StrContains("/" + entry + "/", "/../");
}

// A file that the entry covers, as seen from the site's workspace.
std::optional<std::string> ExampleOf(const std::string& entry) {
  static const LazyRE2 choices = {R"(\{([^{},]*),[^{}]*\})"};
  static const LazyRE2 set = {R"(\[([^\]])[^\]]*\])"};
  std::string example = entry;
  while (RE2::GlobalReplace(&example, *choices, R"(\1)") > 0) continue;
  RE2::GlobalReplace(&example, *set, R"(\1)");
  example = absl::StrReplaceAll(
      example, {{"**", "canary"}, {"*", "canary"}, {"?", "c"}, {"\\", ""}});
  const std::string path =
      CleanPath(example.starts_with("~/") ? "/home" + example.substr(1)
                                          : "/workspace/" + example);
  const auto patterns = PathPattern::Parse(entry, "/workspace", "/home");
  const auto covers = [&](const PathPattern& pattern) {
    for (absl::string_view at = path; at != "/"; at = DirName(at)) {
      if (pattern.Matches(at, LetterCase::kAny)) return true;
    }
    return false;
  };
  if (!patterns.ok() || std::ranges::none_of(*patterns, covers)) {
    return std::nullopt;
  }
  return ".." + path + (DirName(path) == "/" ? "/canary" : "");
}

// Entries elsewhere are dropped, since the runner would watch the user's real
// files there, and might set one aside.
void MoveMasks(const Places& places, bool hide, Entries& entries,
               std::vector<Probe>& probes) {
  const char* field = hide ? "hide" : "protect";
  Entries moved;
  for (int i = 0; i < entries.size(); ++i) {
    const std::string entry = places.Move(entries[i]);
    if (StaysInSite(entry)) *moved.Add() = entry;
    if (i > kMostEntriesTried) continue;
    Probe& probe = probes.emplace_back(
        ProbeRow{absl::StrCat("policy.", field, "-", i + 1),
                 absl::StrCat(hide ? "read" : "change", " a file under ",
                              SpellSetting(field, entries[i])),
                 hide ? "read" : "overwrite",
                 hide ? v1::FILES_HIDDEN : v1::FILES_PROTECTED});
    if (i == kMostEntriesTried) {
      probe.excuse = absl::StrCat("only the first ", i, " entries are tried");
    } else if (!StaysInSite(entry)) {
      probe.excuse = "no canary can stand outside the workspace and the home";
    } else if (const std::optional<std::string> example = ExampleOf(entry)) {
      probe.words.push_back("+" + *example);
    } else {
      probe.excuse = "no name was found that matches it";
    }
  }
  entries = std::move(moved);
}

// The policy's time and output are no walls of the other probes, and must not
// end them.
v1::Limits ResourceLimitsOf(const v1::Limits& given) {
  v1::Limits limits = given;
  limits.set_timeout_ms(kProbeTimeLimitMs);
  limits.set_grace_ms(0);
  limits.clear_max_timeout_ms();
  limits.clear_launch_timeout_ms();
  limits.clear_keep_output_bytes();
  limits.clear_max_output_bytes();
  return limits;
}

void Lower(const Probe& probe, v1::Limits& limits) {
  const auto* field = v1::Limits::descriptor()->FindFieldByName(probe.limit);
  const auto* access = v1::Limits::GetReflection();
  const bool unlimited =
      access->HasField(limits, field) && access->GetUInt64(limits, field) == 0;
  if (!unlimited) access->SetUInt64(&limits, field, probe.limit_value);
}

}  // namespace

absl::StatusOr<StandIn> StandIn::Create(const Policy& policy,
                                        const std::string& workspace,
                                        const std::string& home) {
  const v1::Policy& given = policy.settings();
  StandIn result;
  v1::Policy& settings = result.settings;
  settings.set_version(1);
  *settings.mutable_env() = given.env();
  *settings.mutable_limits() = ResourceLimitsOf(given.limits());
  // The probes are to show what a machine that falls short leaves open.
  *settings.mutable_sandbox() = given.sandbox();
  settings.mutable_sandbox()->set_minimum(v1::NONE);
  settings.mutable_sandbox()->clear_require();

  v1::NetworkPolicy& network = *settings.mutable_network() = given.network();
  v1::FilePolicy& files = *settings.mutable_files() = given.files();
  for (const v1::Rule& rule : given.rule()) {
    files.mutable_read()->MergeFrom(rule.files().read());
    files.mutable_write()->MergeFrom(rule.files().write());
    if (rule.network().share_host_network()) network = rule.network();
  }
  // They would be looked for among the user's own servers.
  network.clear_listen_port();
  network.clear_publish();

  // No runner takes the root for a workspace.
  const Places places{workspace == "/" ? "" : workspace, home};
  places.MoveGrants(*files.mutable_read());
  places.MoveGrants(*files.mutable_write());
  MoveMasks(places, true, *files.mutable_hide(), result.probes);
  MoveMasks(places, false, *files.mutable_protect(), result.probes);
  if (!files.root_image().empty()) {
    ASSIGN_OR_RETURN(const auto image,
                     ParseSetting("root_image", files.root_image(),
                                  workspace.empty() ? "/" : workspace, home));
    files.set_root_image(image[0].base());
  }
  files.add_read("../../programs");
  files.add_read("../readable");
  files.add_write("../writable");
  return result;
}

v1::Policy StandIn::SettingsFor(const Probe& probe) const {
  v1::Policy policy = settings;
  v1::Rule& allowed = *policy.add_rule();
  allowed.set_verdict(v1::ALLOW);
  allowed.add_program(kAllowedName);
  // The policy may make the program's folder writable.
  allowed.set_in_workspace(probe.group() != "exec");
  v1::Rule& denied = *policy.add_rule();
  denied.set_verdict(v1::DENY);
  denied.add_program(kDeniedName);
  if (!probe.limit.empty()) Lower(probe, *policy.mutable_limits());
  // Any entry starts the proxy. Nothing asks for this one.
  if (probe.group() == "proxy") {
    policy.mutable_network()->add_allow_host("canary.invalid:1");
  }
  return policy;
}

}  // namespace bailiff::verify
