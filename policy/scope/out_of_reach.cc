#include "policy/scope/out_of_reach.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/files/defaults/kept_folders.h"
#include "policy/files/name_rules.h"
#include "policy/files/trail.h"
#include "policy/network/credentials.h"

namespace bailiff {
namespace {

// By its text alone: a grant may come to cover the log once the log exists.
bool WouldCover(const Scope& scope, const std::string& entry,
                const std::string& path) {
  const auto patterns = ParseSetting("", entry, scope.files.workspace(),
                                     scope.files.home(), scope.platform());
  if (!patterns.ok()) return false;
  for (const PathPattern& named : *patterns) {
    const PathPattern real = named.WithBase(FollowTrail(named.base()).end);
    for (absl::string_view at = path; at.size() > 1; at = DirName(at)) {
      if (real.Matches(at, scope.platform().ignores_file_case
                               ? LetterCase::kAny
                               : LetterCase::kExact)) {
        return true;
      }
    }
  }
  return false;
}

// The setting through which commands can reach this real path, or "".
std::string GrantOver(const Scope& scope, const std::string& path) {
  const v1::Policy& policy = scope.policy.settings();
  // Bailiff's own state is hidden, where the level can hide anything. Only the
  // private folders in it are not.
  const std::string state = FollowTrail(scope.host.StateDirectory()).end;
  if (policy.sandbox().minimum() == v1::FULL && IsWithin(path, state) &&
      !IsWithin(path, JoinPath(state, "workspaces")) &&
      !IsWithin(path, JoinPath(state, kKeptSets))) {
    return "";
  }
  if (IsWithin(path, JoinPath(state, kKeptSets)))
    return "their private folders";
  for (const auto* grants :
       {&scope.files.grants(), &scope.files.widest_grants()}) {
    for (const PathGrant& grant : *grants) {
      if (grant.kind != PathGrant::Kind::kSymlink &&
          IsWithin(path, grant.source)) {
        return grant.why.empty() ? "a default" : grant.why;
      }
    }
  }
  v1::FileGrants all;
  *all.mutable_read() = policy.files().read();
  *all.mutable_write() = policy.files().write();
  for (const v1::Rule& rule : policy.rule()) all.MergeFrom(rule.files());
  for (const std::string& entry : all.read()) {
    if (WouldCover(scope, entry, path)) return SpellSetting("read", entry);
  }
  for (const std::string& entry : all.write()) {
    if (WouldCover(scope, entry, path)) return SpellSetting("write", entry);
  }
  return "";
}

// `field` is such as "audit { log".
absl::StatusOr<std::string> LocateOutOfReach(const Scope& scope,
                                             absl::string_view field,
                                             const std::string& named) {
  const auto refuse = [&](const auto&... why) {
    return absl::InvalidArgumentError(
        absl::StrCat(field, ": \"", EscapeForDisplay(named), "\" }: ", why...));
  };
  std::string path = PathFromUser(named).value_or("");
  if (path.starts_with("~/")) path = scope.host.home + path.substr(1);
  if (!IsAbsolute(path) || path.ends_with('/') ||
      absl::StrContains(path, '\0')) {
    return refuse("it must name a file, by a path that is absolute or under ~");
  }
  const Trail trail = FollowTrail(path);
  if (const std::string grant = GrantOver(scope, trail.end); !grant.empty()) {
    return refuse("commands could reach it, through ", grant,
                  ". Keep it outside the workspace and the granted paths");
  }
  for (const Trail::Link& link : trail.links) {
    if (!GrantOver(scope, link.path).empty() &&
        scope.files.InWritableArea(link.path)) {
      return refuse("commands could change the symlink ", link.path);
    }
  }
  if (trail.info && trail.info->type != FileType::kRegular) {
    return refuse("it is no regular file");
  }
  return trail.end;
}

}  // namespace

absl::StatusOr<std::string> LocateLog(const Scope& scope) {
  return LocateOutOfReach(scope, "audit { log",
                          scope.policy.settings().audit().log());
}

absl::Status CheckSecretFiles(const Scope& scope) {
  for (const v1::Credential& credential :
       ports::AllCredentials(scope.policy.settings())) {
    if (credential.from_file().empty()) continue;
    RETURN_IF_ERROR(LocateOutOfReach(scope, "credential { from_file",
                                     credential.from_file())
                        .status());
  }
  return absl::OkStatus();
}

}  // namespace bailiff
