#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "planner/scripts/managers/managers.h"
#include "policy/glob/glob.h"

namespace bailiff::scripts {
namespace {

using PackageSet = absl::flat_hash_set<const Package*>;
using PackageGraph = absl::flat_hash_map<const Package*, Packages>;

// [!][...[^]]NAME{FOLDER}[SINCE][[^]...]
struct Selector {
  explicit Selector(absl::string_view text) {
    excludes = absl::ConsumePrefix(&text, "!");
    dependencies = absl::ConsumeSuffix(&text, "...");
    not_itself = dependencies && absl::ConsumeSuffix(&text, "^");
    dependents = absl::ConsumePrefix(&text, "...");
    not_itself |= dependents && absl::ConsumePrefix(&text, "^");
    since = absl::EndsWith(text, "]");
    if (since) text = text.substr(0, text.rfind('['));
    if (absl::StartsWith(text, ".")) {
      folder = text;
      return;
    }
    name = text.substr(0, text.find('{'));
    folder = absl::StripSuffix(absl::ClippedSubstr(text, name.size() + 1), "}");
  }

  // An exclusion is taken narrowly and anything else widely, so that no package
  // that pnpm selects is missed.
  bool Matches(const Package& package, const std::string& directory) const {
    const std::string& own = package.manifest.name;
    if (!name.empty() && !NameMatches(name, own) &&
        (excludes || !NameMatches(name, WithoutScope(own)))) {
      return false;
    }
    if (folder.empty()) return true;
    const auto globs = ChoicesOfForeign(folder);
    if (!globs) return !excludes;
    return std::ranges::any_of(*globs, [&](const std::string& glob) {
      const std::string path = CleanPath(JoinPath(directory, glob));
      return path == package.directory ||
             MatchesParts(path, package.directory, '/');
    });
  }

  absl::string_view name;
  absl::string_view folder;
  bool excludes;
  bool dependencies;
  bool dependents;
  bool not_itself;
  bool since;
};

// From each package to those that it depends on, or the reverse.
PackageGraph GraphOf(Draft& draft, const Packages& packages, bool reversed) {
  absl::flat_hash_map<absl::string_view, Packages> by_name_or_folder;
  for (const Package* package : packages) {
    by_name_or_folder[package->manifest.name].push_back(package);
    by_name_or_folder[package->directory].push_back(package);
  }
  PackageGraph graph;
  for (const Package* package : packages) {
    for (const auto& [name, spec] : package->manifest.dependencies) {
      // As in "workspace:other@*" and "link:../other".
      const std::string target = spec.substr(spec.find(':') + 1);
      for (const std::string& key :
           {name, target.substr(0, target.find('@', 1)),
            CleanPath(JoinPath(package->directory, target))}) {
        const auto found = by_name_or_folder.find(key);
        if (!draft.Spend(64)) return graph;
        if (key.empty() || found == by_name_or_folder.end()) continue;
        draft.Spend(64 * found->second.size());
        for (const Package* other : found->second) {
          graph[reversed ? other : package].push_back(reversed ? package
                                                               : other);
        }
      }
    }
  }
  return graph;
}

void AddReachable(const PackageGraph& graph, Packages pending,
                  PackageSet& reached) {
  PackageSet seen;
  while (!pending.empty()) {
    const auto edges = graph.find(pending.back());
    pending.pop_back();
    if (edges == graph.end()) continue;
    for (const Package* next : edges->second) {
      reached.insert(next);
      if (seen.insert(next).second) pending.push_back(next);
    }
  }
}

PackageSet Select(Draft& draft, const Packages& packages,
                  const Selector& selector, const std::string& directory) {
  Packages named = packages;
  std::erase_if(named, [&](const Package* package) {
    return !selector.Matches(*package, directory);
  });
  PackageSet selected;
  if (!selector.not_itself) selected.insert(named.begin(), named.end());
  if (selector.dependents) {
    AddReachable(GraphOf(draft, packages, /*reversed=*/true), named, selected);
    named.insert(named.end(), selected.begin(), selected.end());
  }
  if (selector.dependencies) {
    AddReachable(GraphOf(draft, packages, /*reversed=*/false), named, selected);
  }
  return selected;
}

}  // namespace

Packages FilterPackages(Draft& draft, const Packages& packages,
                        const std::vector<absl::string_view>& filters,
                        const std::string& directory) {
  PackageSet included;
  PackageSet excluded;
  bool only_exclusions = true;
  for (absl::string_view filter : filters) {
    if (!draft.Spend(packages.size() * (64 + filter.size()))) return {};
    const Selector selector(filter);
    only_exclusions &= selector.excludes;
    if (selector.excludes &&
        (selector.since || selector.dependencies || selector.dependents)) {
      continue;
    }
    (selector.excludes ? excluded : included)
        .merge(Select(draft, packages, selector, directory));
  }
  Packages selected = packages;
  std::erase_if(selected, [&](const Package* package) {
    return excluded.contains(package) ||
           !(only_exclusions || included.contains(package));
  });
  return selected;
}

}  // namespace bailiff::scripts
