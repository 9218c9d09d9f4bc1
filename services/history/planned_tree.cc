#include "services/history/planned_tree.h"

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "runner/checkpoints/file_state.h"

namespace bailiff::checkpoint {

PlannedTree::Node PlannedTree::NodeAt(const std::string& path) const {
  for (absl::string_view at = path; at.size() > 1; at = DirName(at)) {
    const auto known = nodes_.find(at);
    if (known == nodes_.end()) continue;
    if (at == path) return known->second;
    if (known->second.real.empty()) return {};
    return {absl::StrCat(known->second.real, path.substr(at.size()))};
  }
  return {path};
}

PlannedTree::Seen PlannedTree::Look(const std::string& path) const {
  const Node node = NodeAt(path);
  if (node.real.empty()) return {node.new_folder.value_or(State())};
  absl::StatusOr<State> state = Inspect(node.real);
  if (!state.ok()) {
    state.emplace().set_type(v1::StagedFile::SPECIAL);
    state->set_unknown(true);
  }
  const auto altered = altered_.find(IdOf(*state));
  if (altered == altered_.end()) {
    return {*std::move(state), node.real, node.real};
  }
  return {altered->second.state, node.real, altered->second.content};
}

std::vector<std::string> PlannedTree::NamesIn(const std::string& folder) const {
  std::set<std::string> names;
  if (const Node node = NodeAt(folder); !node.real.empty()) {
    for (fs::ListedEntry& entry :
         ListAt(node.real).value_or(std::vector<fs::ListedEntry>())) {
      names.insert(std::move(entry.name));
    }
  }
  for (auto next = nodes_.lower_bound(folder + "/");
       next != nodes_.end() && IsWithin(next->first, folder); ++next) {
    const std::string name = next->first.substr(folder.size() + 1);
    if (absl::StrContains(name, '/')) continue;
    if (next->second.real.empty() && !next->second.new_folder) {
      names.erase(name);
    } else {
      names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

PlannedTree::Branch PlannedTree::Take(const std::string& path) {
  Branch branch = {{"", NodeAt(path)}};
  for (auto next = nodes_.lower_bound(path + "/");
       next != nodes_.end() && IsWithin(next->first, path);
       next = nodes_.erase(next)) {
    branch.emplace_hint(branch.end(), next->first.substr(path.size()),
                        std::move(next->second));
  }
  nodes_[path] = {};
  return branch;
}

void PlannedTree::Put(const std::string& path, const Branch& branch) {
  for (const auto& [rest, node] : branch) nodes_[path + rest] = node;
}

void PlannedTree::Alter(const std::string& path, const State& like,
                        const std::string& content) {
  Seen seen = Look(path);
  if (seen.real.empty()) {
    if (Exists(seen.state)) nodes_[path].new_folder = like;
    return;
  }
  State state = like;
  state.set_device(seen.state.device());
  state.set_inode(seen.state.inode());
  state.set_links(seen.state.links());
  const FileId id = IdOf(state);
  altered_[id] = {std::move(state), "",
                  content.empty() ? seen.content : content};
}

}  // namespace bailiff::checkpoint
