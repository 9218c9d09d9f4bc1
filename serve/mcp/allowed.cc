#include "serve/mcp/allowed.h"

#include <set>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace bailiff::serve::mcp {
namespace {

using Names = std::set<std::string>;

template <typename Items>
void AddClause(absl::string_view lead, const Items& items, std::string& text) {
  if (items.empty()) return;
  absl::StrAppend(&text, text.empty() ? "" : "\n", lead,
                  absl::StrJoin(items, ", "), ".");
}

Names RefusedPrograms(const v1::Plan& plan) {
  Names names;
  for (const v1::Step& step : plan.steps()) {
    if (step.verdict() != v1::DENY || step.words().empty()) continue;
    const std::string& path = step.words(0).text();
    names.insert(path.substr(path.rfind('/') + 1));
  }
  return names;
}

Names SubcommandsOf(const std::string& program, const v1::Policy& policy) {
  Names names;
  for (const v1::Rule& rule : policy.rule()) {
    if (rule.verdict() == v1::ALLOW &&
        absl::c_linear_search(rule.program(), program)) {
      names.insert(rule.subcommand().begin(), rule.subcommand().end());
    }
  }
  return names;
}

}  // namespace

std::string AllowedPrograms(const Policy& compiled, const v1::Plan& refused) {
  const v1::Policy& policy = compiled.settings();
  std::string text;
  for (const std::string& program : RefusedPrograms(refused)) {
    AddClause(absl::StrCat("Allowed subcommands of ", program, ": "),
              SubcommandsOf(program, policy), text);
  }
  Names allowed;
  Names asked;
  bool own_programs = false;
  for (const v1::Rule& rule : policy.rule()) {
    if (rule.verdict() == v1::DENY) continue;
    if (rule.only_in_workspace()) {
      own_programs = own_programs || rule.verdict() == v1::ALLOW;
      continue;
    }
    (rule.verdict() == v1::ALLOW ? allowed : asked)
        .insert(rule.program().begin(), rule.program().end());
  }
  std::vector<std::string> listed(allowed.begin(), allowed.end());
  if (own_programs) listed.emplace_back("programs of the workspace");
  if (policy.default_verdict() == v1::ALLOW) {
    listed = {"any that no rule refuses"};
  } else if (listed.empty()) {
    listed = {"none but the shell's harmless builtins"};
  }
  AddClause("Allowed programs, some only with certain arguments: ", listed,
            text);
  if (policy.default_verdict() == v1::ASK) asked = {"any other"};
  AddClause("Programs that may need the user's approval: ", asked, text);
  if (!compiled.ceilings().empty())
    text += "\nA ceiling may narrow this further.";
  return text;
}

std::string AllowedFiles(const Policy& policy) {
  const v1::FilePolicy& files = policy.settings().files();
  std::vector<std::string> writable = {"/tmp"};
  std::vector<std::string> readable = {"the system's programs and libraries"};
  (files.read_only_workspace() ? readable : writable)
      .emplace_back("the workspace");
  writable.insert(writable.end(), files.write().begin(), files.write().end());
  readable.insert(readable.end(), files.read().begin(), files.read().end());
  std::string text;
  AddClause("Writable, but for hidden and protected files: ", writable, text);
  AddClause("Also readable: ", readable, text);
  return text;
}

std::string AllowedHosts(const Policy& policy) {
  const v1::NetworkPolicy& network = policy.settings().network();
  if (network.share_host_network()) return "Commands have the host's network.";
  std::vector<std::string> hosts(network.allow_host().begin(),
                                 network.allow_host().end());
  for (const v1::RequestRule& rule : network.allow_request()) {
    for (const std::string& host : rule.host())
      hosts.push_back(host + " (some requests)");
  }
  for (const uint32_t port : network.connect_port()) {
    hosts.push_back(absl::StrCat("localhost:", port));
  }
  if (network.unlisted_host() == v1::ASK) {
    hosts.emplace_back("others with the user's approval");
  }
  if (hosts.empty()) hosts.emplace_back("none");
  std::string text;
  AddClause("Hosts that every command can reach: ", hosts, text);
  return text;
}

}  // namespace bailiff::serve::mcp
