#include "authoring/always.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "authoring/command.h"
#include "authoring/policy_text.h"
#include "base/json/print.h"
#include "base/status_macros.h"
#include "policy/load/ceilings/grant_cover.h"
#include "policy/load/text/parser.h"
#include "policy/network/host_pattern.h"

namespace bailiff::authoring {
namespace {

constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

absl::Status NoStandingApproval(absl::string_view why) {
  return absl::FailedPreconditionError(why);
}

v1::Verdict VerdictWith(const v1::Rule& added, const Policy& policy,
                        const Command& command) {
  const RuleSet& rules = policy.rules();
  std::vector<CompiledRule> all(rules.all().begin(), rules.all().end());
  all.push_back({&added});
  const RuleSet amended(std::move(all), rules.default_verdict(),
                        policy.settings().arguments(),
                        {rules.layers().first(rules.layers().size() - 1)});
  return command.JudgedBy(amended).verdict;
}

absl::Status AddExactRule(const Policy& policy,
                          const std::optional<Command>& command,
                          v1::Policy& approval) {
  if (!command || command->JudgedBy(policy.rules()).verdict != v1::ASK) {
    return NoStandingApproval("no rule for one command would answer this");
  }
  if (command->open_ended) {
    return NoStandingApproval("some words are known only at run time");
  }
  std::optional<v1::Rule> rule = command->ProgramRule();
  // A "?" in its name would stand for other programs too.
  if (!rule || absl::StrContains(rule->program(0), '?')) {
    return NoStandingApproval("a policy cannot name this program alone");
  }
  // Commands can give any file the same name.
  if (command->writable || command->missing) {
    if (command->path.empty()) {
      return NoStandingApproval("the program's file is not in sight yet");
    }
    rule->add_path(command->path);
  }
  rule->set_argv_match(command->ArgumentsPattern());
  rule->set_approved(true);
  RETURN_IF_ERROR(CheckLoads(*rule));
  if (VerdictWith(*rule, policy, *command) != v1::ALLOW) {
    return NoStandingApproval("the policy's ceiling asks");
  }
  if (std::ranges::count(approval.rule(), RuleText(*rule), RuleText) == 0) {
    *approval.add_rule() = *std::move(rule);
  }
  return absl::OkStatus();
}

absl::Status AddExactHost(const Policy& policy, const std::string& host,
                          v1::Policy& approval) {
  if (host.find_first_of("*/") != host.npos) {
    return NoStandingApproval("it is not one host");
  }
  if (ports::NamesLoopback(host)) {
    return NoStandingApproval("it would open a port of this machine");
  }
  for (const Policy& ceiling : policy.ceilings()) {
    if (std::ranges::none_of(ceiling.settings().network().allow_host(),
                             [&](const std::string& entry) {
                               return loading::HostCovers(entry, host);
                             })) {
      return NoStandingApproval("the policy's ceiling asks");
    }
  }
  approval.mutable_network()->add_allow_host(host);
  return CheckLoads(approval);
}

size_t OffsetOf(absl::string_view file, loading::Position position) {
  size_t at =
      absl::StartsWith(file, kByteOrderMark) ? kByteOrderMark.size() : 0;
  for (uint32_t line = 1; line < position.line && at < file.size(); ++at) {
    if (file[at] == '\n') ++line;
  }
  for (uint32_t column = 1; column < position.column && at < file.size();) {
    ++at;
    if (at == file.size() || (file[at] & 0xc0) != 0x80) ++column;
  }
  return at;
}

// JSON has no end to append at, and other tools drop a name that comes twice.
std::string InsertedInJson(absl::string_view file,
                           const loading::Document& document,
                           const v1::Policy& approval) {
  const v1::Policy& old = document.settings();
  std::string text;
  loading::Place place = {&old};
  bool in_list = false;
  if (approval.has_network()) {
    json::AppendString(approval.network().allow_host(0), text);
    in_list = !old.network().allow_host().empty();
    if (!in_list) text = absl::StrCat("\"allow_host\": [", text, "]");
    if (old.has_network()) {
      place = {&old.network(),
               in_list ? v1::NetworkPolicy::kAllowHostFieldNumber : 0};
    } else {
      text = absl::StrCat("\"network\": {", text, "}");
    }
  } else {
    text = absl::StrJoin(approval.rule(), ", ",
                         [](std::string* out, const v1::Rule& rule) {
                           json::AppendMessage(rule, *out);
                         });
    in_list = !old.rule().empty();
    if (in_list) place = {&old.rule(0)};
    if (!in_list) text = absl::StrCat("\"rule\": [", text, "]");
  }
  size_t at = OffsetOf(file, document.Find(place));
  if (!in_list) at = std::min(file.find('{', at), file.size() - 1) + 1;
  const size_t next = file.find_first_not_of(" \t\r\n", at);
  if (next == file.npos || file[next] != '}') text += ", ";
  return absl::StrCat(file.substr(0, at), text, file.substr(at));
}

bool IsJsonText(absl::string_view file, const loading::Document& document) {
  const size_t start = OffsetOf(file, document.Find({&document.settings()}));
  return absl::StartsWith(file.substr(start), "{");
}

}  // namespace

absl::StatusOr<v1::Policy> StandingApproval(
    const Scope& scope, const v1::ApprovalRequest& question) {
  v1::Policy approval;
  const v1::Violation& attempt = question.attempt();
  if (attempt.kind() == v1::Violation::NETWORK) {
    RETURN_IF_ERROR(AddExactHost(scope.policy, attempt.subject(), approval));
  } else if (attempt.kind() == v1::Violation::PROGRAM) {
    RETURN_IF_ERROR(AddExactRule(scope.policy,
                                 Command::OfAttempt(scope, attempt), approval));
  }
  for (const v1::Step& step : question.plan().steps()) {
    if (step.verdict() != v1::ASK) continue;
    RETURN_IF_ERROR(
        AddExactRule(scope.policy, Command::OfStep(scope, step), approval));
  }
  if (approval.ByteSizeLong() == 0) {
    return NoStandingApproval("no rule would answer this");
  }
  return approval;
}

absl::StatusOr<std::string> WithApproval(absl::string_view file,
                                         const v1::Policy& approval) {
  if (absl::StrContains(file, '\0')) {
    return NoStandingApproval("the policy file is not in UTF-8");
  }
  loading::Document before("the policy");
  RETURN_IF_ERROR(loading::ParseDocument(file, before));
  std::string amended;
  if (IsJsonText(file, before)) {
    amended = InsertedInJson(file, before, approval);
  } else {
    const std::string lines = absl::StrCat(
        absl::EndsWith(file, "\n") ? "" : "\n", SettingsText(approval));
    amended =
        absl::StrCat(file, absl::StrContains(file, "\r\n")
                               ? absl::StrReplaceAll(lines, {{"\n", "\r\n"}})
                               : lines);
  }
  // Nothing may be lost or changed, wherever in a list the addition stands.
  loading::Document after("the policy");
  v1::Policy expected = before.settings();
  expected.MergeFrom(approval);
  if (!loading::ParseDocument(amended, after).ok() ||
      after.settings().ByteSizeLong() != expected.ByteSizeLong()) {
    return NoStandingApproval("the policy file has no place to add it");
  }
  return amended;
}

}  // namespace bailiff::authoring
