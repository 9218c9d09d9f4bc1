#include "policy/rules/installs.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/path.h"
#include "policy/glob/glob.h"
#include "policy/rules/flags.h"
#include "policy/rules/launchers.h"
#include "policy/rules/subcommand.h"

namespace bailiff {
namespace {

bool HasInstallSubcommand(const v1::Install& install,
                          const Invocation& invocation) {
  // As for an ALLOW rule, a command in doubt is no match.
  v1::Rule careful;
  careful.set_verdict(v1::ALLOW);
  const matching::SubcommandSearch search(careful, invocation);
  const auto is_option = [](const Argument& word) {
    return !word.dynamic && matching::IsOption(word.text);
  };
  if (install.without_subcommand() &&
      std::ranges::all_of(
          invocation.arguments.subspan(search.global_options().size()),
          is_option)) {
    return true;
  }
  return std::ranges::any_of(
      install.subcommand(),
      [&](const std::string& wanted) { return search.Find(wanted).located; });
}

bool IsThisInstall(const v1::Install& install, const Invocation& invocation) {
  if (std::ranges::none_of(install.program(), [&](const std::string& glob) {
        return GlobMatches(glob, invocation.name);
      })) {
    return false;
  }
  for (const std::string& flag : install.forbid_flag()) {
    for (const Argument& word : invocation.arguments) {
      if (matching::IsPlainlyFlag(word.text, flag)) return false;
    }
  }
  return (install.subcommand().empty() && !install.without_subcommand()) ||
         HasInstallSubcommand(install, invocation);
}

}  // namespace

std::set<std::string> RegistriesFor(const v1::PackagePolicy& policy,
                                    Invocation invocation) {
  std::set<std::string> tools;
  for (int depth = 0; depth <= matching::kLaunchersFollowed; ++depth) {
    for (const v1::Install& install : policy.install()) {
      if (!IsThisInstall(install, invocation)) continue;
      tools.insert(install.registries().begin(), install.registries().end());
    }
    const std::optional<Invocation> launched = matching::LaunchedBy(invocation);
    if (!launched) break;
    invocation = *launched;
  }
  return tools;
}

std::set<std::string> RegistriesFor(const v1::PackagePolicy& policy,
                                    const v1::Plan& plan) {
  std::set<std::string> tools;
  if (policy.install().empty()) return tools;
  for (const v1::Step& step : plan.steps()) {
    if (step.kind() != v1::Step::PROGRAM || step.words().empty()) continue;
    std::vector<Argument> words;
    for (const v1::Word& word : step.words()) {
      words.push_back({word.text(), word.dynamic()});
    }
    tools.merge(
        RegistriesFor(policy, {.name = BaseName(words[0].text),
                               .arguments = std::span(words).subspan(1)}));
  }
  return tools;
}

std::set<std::string> RegistriesOfNpmFetch(const v1::PackagePolicy& policy) {
  const Argument install{"install"};
  return RegistriesFor(policy, {.name = "npm", .arguments = {&install, 1}});
}

}  // namespace bailiff
