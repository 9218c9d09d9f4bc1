#include "services/residents/grants.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/load/settings.h"
#include "policy/load/text/parser.h"
#include "policy/network/network_settings.h"
#include "policy/scope/scope.h"

namespace bailiff::residents {
namespace {

v1::Policy SettingsOf(const WidenCall& call) {
  const v1::ResidentGrant& grant = call.grant();
  v1::Policy more;
  *more.mutable_files()->mutable_read() = grant.read();
  *more.mutable_files()->mutable_write() = grant.write();
  v1::NetworkPolicy& network = *more.mutable_network();
  *network.mutable_allow_host() = grant.host();
  *network.mutable_connect_port() = grant.port();
  if (!call.has_publish()) return more;
  if (call.publish().inside() == call.publish().host()) {
    network.add_listen_port(call.publish().inside());
  } else {
    *network.add_publish() = call.publish();
  }
  return more;
}

// A policy skips a path that is missing, and its `hide` and `protect` win.
absl::Status CheckEffect(const FileAccess& files, const std::string& given,
                         bool write) {
  if (given.find_first_of("*?[{\\") != std::string::npos)
    return absl::OkStatus();
  const std::string path = CleanPath(given == "~" || given.starts_with("~/")
                                         ? files.home() + given.substr(1)
                                         : JoinPath(files.workspace(), given));
  if (!IsWithin(path, files.workspace())) RETURN_IF_ERROR(Stat(path).status());
  const v1::PathAccess access = files.Explain(path);
  if (write ? access.writable() : access.readable()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("granting ", EscapeForDisplay(path),
                   " would not help: ", access.explanation()));
}

}  // namespace

std::vector<std::string> LinesOf(const WidenCall& call) {
  std::vector<std::string> lines;
  const v1::Policy settings = SettingsOf(call);
  for (const auto& setting : loading::ListSettings(settings)) {
    lines.push_back(setting.Line());
  }
  return lines;
}

absl::StatusOr<std::shared_ptr<const Scope>> ScopeWith(
    const Scope& scope, const WidenCall& call, const v1::Guarantees& guarantees,
    const std::string& origin) {
  if (call.grant().ByteSizeLong() == 0 && !call.has_publish()) {
    return absl::InvalidArgumentError("name a path, a host or a port to grant");
  }
  ASSIGN_OR_RETURN(const Policy wider,
                   scope.policy.Narrow(SettingsOf(call), origin));
  for (const std::string& cut : wider.Overruled()) {
    if (!absl::StartsWith(cut, origin)) continue;
    return absl::PermissionDeniedError(
        absl::StrCat("a ceiling withholds ", cut));
  }
  RETURN_IF_ERROR(ValidateNetworkSettings(wider.settings().network()));
  if (guarantees.level() != v1::FULL) {
    RETURN_IF_ERROR(CheckEnforceableOnHostNetwork(
        wider.settings().network(),
        std::ranges::count(guarantees.in_force(), v1::CHANGES_JUDGED) > 0));
  }
  ASSIGN_OR_RETURN(std::shared_ptr<const Scope> made, WidenScope(scope, wider));
  for (const bool write : {false, true}) {
    for (const std::string& path :
         write ? call.grant().write() : call.grant().read()) {
      RETURN_IF_ERROR(CheckEffect(made->files, path, write));
    }
  }
  return made;
}

v1::ResidentGrant GrantToMend(const v1::RunResult& result) {
  v1::ResidentGrant grant;
  std::set<std::string> seen;
  for (const v1::Violation& violation : result.violations()) {
    const std::string& mend = violation.refusal().suggestion();
    loading::Document document("");
    if (violation.routine() || !seen.insert(mend).second ||
        !loading::ParseDocument(mend, document).ok()) {
      continue;
    }
    const v1::Policy& more = document.settings();
    grant.mutable_read()->MergeFrom(more.files().read());
    grant.mutable_write()->MergeFrom(more.files().write());
    grant.mutable_host()->MergeFrom(more.network().allow_host());
    grant.mutable_port()->MergeFrom(more.network().connect_port());
  }
  return grant;
}

}  // namespace bailiff::residents
