#include "policy/scope/under_ceiling.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/files/name_rules.h"

namespace bailiff {
namespace {

bool IsGrantedAmong(const std::vector<PathGrant>& grants,
                    const PathGrant& wanted, const std::string& home) {
  return std::ranges::any_of(grants, [&](const PathGrant& grant) {
    // The private home covers the real one in a grant of a folder above it.
    const bool covered = IsWithin(wanted.path, home) &&
                         !IsWithin(grant.path, home) &&
                         wanted.path != grant.path;
    return !covered && grant.path == grant.source &&
           IsWithin(wanted.path, grant.path) &&
           (grant.kind == wanted.kind ||
            (grant.kind == PathGrant::Kind::kWrite &&
             wanted.kind == PathGrant::Kind::kRead));
  });
}

// With what git's index spares today, since that can change.
NameClass ClassByName(const FileAccess& files, const std::string& path) {
  NameClass found = files.Classify(path);
  if (found.hidden.empty() && IsWithin(path, files.workspace())) {
    found.hidden =
        files.names().OfEntry(DirName(path), BaseName(path), true).hidden;
  }
  return found;
}

class ReachSurvey {
 public:
  ReachSurvey(const FileAccess& own, const FileAccess& bound)
      : own_(own), bound_(bound) {}

  void AddGrants(const std::vector<PathGrant>& own,
                 const std::vector<PathGrant>& bound) {
    for (const PathGrant& grant : own) {
      const bool write = grant.kind != PathGrant::Kind::kRead;
      const bool named = absl::StartsWith(grant.why, "files { read:") ||
                         absl::StartsWith(grant.why, "files { write:") ||
                         absl::StartsWith(grant.why, "files { socket:");
      if (!named || grant.kind == PathGrant::Kind::kSymlink) continue;
      if (IsGrantedAmong(bound, grant, bound_.home())) {
        AddLifted(grant.path, write);
      } else {
        Add(grant.path, write);
      }
    }
  }

  // Naming a file lifts its default, also before the file exists.
  absl::Status AddNames(const v1::FilePolicy& settings) {
    for (const bool write : {false, true}) {
      for (const std::string& text :
           write ? settings.write() : settings.read()) {
        ASSIGN_OR_RETURN(const auto patterns,
                         ParseSetting(write ? "write" : "read", text,
                                      own_.workspace(), own_.home()));
        for (const PathPattern& pattern : patterns) {
          if (pattern.literal()) AddLifted(pattern.base(), write);
        }
      }
    }
    return absl::OkStatus();
  }

  std::vector<std::string> found;

 private:
  void AddLifted(const std::string& path, bool write) {
    const NameClass own = ClassByName(own_, path);
    const NameClass bound = ClassByName(bound_, path);
    if (!own.hidden.empty()) return;
    if (!bound.hidden.empty() ||
        (write && own.protect.empty() && !bound.protect.empty())) {
      Add(path, write);
    }
  }

  void Add(const std::string& path, bool write) {
    std::string words = absl::StrCat(
        write ? "write " : "read ",
        PathForUser(std::string(RelativeTo(path, own_.workspace()))));
    if (std::ranges::count(found, words) == 0) found.push_back(words);
  }

  const FileAccess& own_;
  const FileAccess& bound_;
};

void AddVariablesBeyond(const Scope& scope, const Policy& bound,
                        std::vector<std::string>& found) {
  const EnvironmentRules rules(bound, scope.host, scope.programs.trusted_path(),
                               scope.files.variables());
  const Variables given = rules.Build({}, /*terminal=*/false);
  const auto& fixed = bound.settings().env().set();
  Variables from_host = scope.environment.Build({}, /*terminal=*/false);
  for (const auto& [written, value] : scope.policy.settings().env().set()) {
    const std::string name = rules.Key(written);
    from_host.erase(name);
    if (fixed.contains(written)) continue;
    // A policy may set what a request could. `rules` were given this policy's
    // PATH, so that one's value proves nothing.
    std::optional<absl::string_view> judged;
    if (name != "PATH") judged = value;
    if (rules.JudgeAssignment(name, judged) ||
        std::ranges::any_of(fixed, [&](const auto& one) {
          return rules.Key(one.first) == name;
        })) {
      found.push_back(absl::StrCat("start with ", name, " set"));
    }
  }
  for (const auto& [name, value] : from_host) {
    if (given.contains(name)) continue;
    found.push_back(absl::StrCat("get the host's variable ", name));
  }
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ReachBeyond(const Scope& scope,
                                                     const Policy& bound) {
  ASSIGN_OR_RETURN(
      const FileAccess files,
      FileAccess::Create(bound, scope.host, scope.files.workspace()));
  ReachSurvey survey(scope.files, files);
  survey.AddGrants(scope.files.grants(), files.grants());
  survey.AddGrants(scope.files.widest_grants(), files.widest_grants());
  RETURN_IF_ERROR(survey.AddNames(scope.policy.settings().files()));
  AddVariablesBeyond(scope, bound, survey.found);
  return std::move(survey.found);
}

absl::Status CheckUnderCeilings(const Scope& scope) {
  for (const Policy& ceiling : scope.policy.ceilings()) {
    ASSIGN_OR_RETURN(const auto beyond, ReachBeyond(scope, ceiling));
    if (beyond.empty()) continue;
    return absl::PermissionDeniedError(absl::StrCat(
        "the policy would let commands ", EscapeForDisplay(beyond.front()),
        ", which its ceiling does not allow"));
  }
  return absl::OkStatus();
}

}  // namespace bailiff
