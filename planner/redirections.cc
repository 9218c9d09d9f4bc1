#include "planner/redirections.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/words/words.h"
#include "policy/files/name_rules.h"

namespace bailiff::planner {
namespace {

// With a guard there is a sandbox, which decides if only some paths are barred.
std::optional<v1::PathAccess> FindBarred(
    const FileAccess& files, const RedirectionJudge::Opening& opening,
    bool guarded) {
  std::optional<v1::PathAccess> barred;
  for (const std::string& path : opening.paths) {
    v1::PathAccess access = files.Explain(path);
    const bool denied = (opening.reads && !access.readable()) ||
                        (opening.writes && !access.writable());
    if (denied && !(guarded && files.MayPassLater(path, opening.writes))) {
      if (!barred) barred = std::move(access);
    } else if (guarded) {
      return std::nullopt;
    }
  }
  return barred;
}

v1::Refusal RefusePath(const FileAccess& files, const v1::PathAccess& access,
                       bool writes) {
  const std::string path = Excerpt(access.path());
  // The explanation's own advice may be for reading.
  const std::string& why = access.explanation();
  const std::string grant = writes ? files.GrantToWrite(path) : path;
  const bool skipped = writes && !IsWithin(grant, files.workspace()) &&
                       !StatNoFollow(grant).ok();
  return MakeRefusal(
      v1::PATH_NOT_ALLOWED,
      absl::StrCat(
          writes ? "writing " : "reading ",
          PathForUser(RelativeTo(path, files.workspace())),
          " is not allowed: ", why.substr(0, why.find(". To allow it")),
          skipped ? ". Only a path that exists can be granted" : ""),
      SpellSetting(writes ? "write" : "read",
                   RelativeTo(grant, files.workspace())));
}

}  // namespace

void RedirectionJudge::JudgeFile(Opening opening) {
  if (FindBarred(plan_.scope().files, opening, plan_.guarded())) {
    files_.push_back(std::move(opening));
  }
}

bool RedirectionJudge::JudgeSocket(StepId step, absl::string_view target) {
  if (!absl::ConsumePrefix(&target, "/dev/tcp/") &&
      !absl::ConsumePrefix(&target, "/dev/udp/")) {
    return false;
  }
  const absl::string_view host = target.substr(0, target.find('/'));
  if (HasWord("localhost 127.0.0.1 ::1", host)) {
    plan_.Remark(step, "a connection to the loopback");
  } else {
    hosts_.emplace_back(step, Excerpt(host));
  }
  return true;
}

void RedirectionJudge::Finish() {
  if (files_.empty() && hosts_.empty()) return;
  v1::FileGrants granted;
  bool host_network =
      plan_.scope().policy.settings().network().share_host_network();
  for (const v1::RuleGrant& grant : plan_.plan().grants()) {
    granted.MergeFrom(grant.files());
    host_network |= grant.network().share_host_network();
  }
  // Grants that cannot be applied fail the run later, with their own error.
  const FileAccess files =
      plan_.scope().files.With(granted).value_or(plan_.scope().files);
  for (const Opening& opening : files_) {
    if (const auto barred = FindBarred(files, opening, plan_.guarded())) {
      plan_.Refuse(
          opening.step, v1::DENY,
          RefusePath(files, *barred, opening.writes && !barred->writable()));
    }
  }
  if (host_network) return;
  for (const auto& [step, host] : hosts_) {
    plan_.Refuse(step, v1::DENY,
                 MakeRefusal(v1::HOST_NOT_ALLOWED,
                             absl::StrCat("a direct connection to ", host,
                                          " is not allowed"),
                             "network { share_host_network: true }"));
  }
}

}  // namespace bailiff::planner
