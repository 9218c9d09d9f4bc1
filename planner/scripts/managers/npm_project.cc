#include "planner/scripts/managers/npm_project.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/words/words.h"
#include "policy/glob/glob.h"

namespace bailiff::scripts {
namespace {

// npm puts these into the environment of its scripts.
constexpr absl::string_view kExportedSettings =
    "call global ignore-scripts location package yes";
constexpr absl::string_view kListSeparator = "\n\n";

}  // namespace

NpmProject::NpmProject(Draft& draft, const CommandLine& line,
                       std::string directory)
    : draft_(draft), line_(line), directory_(std::move(directory)) {
  FindRoot();
  draft.CheckSettings(JoinPath(draft.scope().host.home, ".npmrc"),
                      SettingsFormat::kNpmrc);
  if (line_.Find("prefix") != nullptr) CheckPrefixSettings();
  if (!global()) {
    npmrc_ =
        draft.CheckSettings(JoinPath(root_, ".npmrc"), SettingsFormat::kNpmrc);
  }
  PassOnSettings();
}

void NpmProject::FindRoot() {
  ProjectFiles& files = draft_.files();
  if (const Flag* prefix = line_.Find("prefix")) {
    const absl::string_view path = prefix->value.text;
    root_ = CleanPath(absl::StartsWith(path, "~/")
                          ? JoinPath(draft_.scope().host.home, path.substr(2))
                          : JoinPath(directory_, path));
    return;
  }
  const Flag* workspaces = line_.Find("workspaces");
  const bool alone =
      global() || (workspaces != nullptr && workspaces->value.text == "false");
  for (const std::string& folder : draft_.Ancestors(directory_)) {
    const Package* package = files.PackageIn(folder);
    if (root_.empty()) {
      if (package != nullptr ||
          files.Is(FileType::kDirectory, JoinPath(folder, "node_modules"))) {
        root_ = folder;
        if (alone) return;
      }
      continue;
    }
    // A file that only Bailiff cannot read could still make this a member.
    if (package == nullptr || !draft_.Check(package->status, package->file)) {
      continue;
    }
    const absl::StatusOr<Packages>& members = files.MembersOf(*package);
    if (!draft_.Check(members.status(), package->file)) continue;
    draft_.Spend(members->size());
    const auto member = std::ranges::find(*members, files.PackageIn(root_));
    if (member != members->end()) {
      current_member_ = *member;
      root_ = folder;
      return;
    }
  }
  if (root_.empty()) root_ = directory_;
}

// --prefix also moves npm's global settings, to etc/npmrc in that folder.
void NpmProject::CheckPrefixSettings() const {
  const SettingsFile* settings = draft_.CheckSettings(
      JoinPath(root_, "etc/npmrc"), SettingsFormat::kNpmrc);
  if (settings == nullptr) return;
  for (const Setting& setting : settings->followed) {
    if (!absl::StrContains(setting.key, "workspace")) continue;
    draft_.RefuseSetting(setting.key,
                         absl::StrCat(settings->file, ":", setting.line));
  }
}

void NpmProject::PassOnSettings() const {
  Variables& passed_on = draft_.passed_on();
  passed_on.erase("manager");
  for (absl::string_view setting : WordsOf(kExportedSettings)) {
    const std::string value = absl::StrJoin(Values(setting), kListSeparator);
    // A script can unset the variable, which only the guard would notice.
    const bool trusted = setting != "ignore-scripts" || draft_.call().guarded;
    if (value.empty() || value == "false" || !trusted) {
      passed_on.erase(std::string(setting));
    } else {
      passed_on[std::string(setting)] = value;
    }
  }
}

std::vector<std::string> NpmProject::Values(absl::string_view setting) const {
  std::vector<std::string> values;
  for (const Flag& flag : line_.flags) {
    if (flag.name == setting) values.emplace_back(flag.value.text);
  }
  if (!values.empty()) return values;
  if (const absl::string_view outer = draft_.Inherited(setting);
      !outer.empty()) {
    if (setting == "call") return {std::string(outer)};
    return absl::StrSplit(outer, kListSeparator);
  }
  if (npmrc_ == nullptr) return values;
  for (const Setting& written : npmrc_->followed) {
    if (written.key != setting) continue;
    // An empty value turns a switch on.
    values.push_back(written.values[0].empty() ? "true" : written.values[0]);
  }
  return values;
}

std::string NpmProject::Value(absl::string_view setting) const {
  const std::vector<std::string> values = Values(setting);
  return values.empty() ? "" : values.back();
}

bool NpmProject::global() const {
  return IsOn("global") || Value("location") == "global";
}

bool NpmProject::SelectsMembers() const {
  const std::string all = Value("workspaces");
  return current_member_ != nullptr || !Values("workspace").empty() ||
         (!all.empty() && !HasWord("false null", all));
}

Packages NpmProject::AllMembers() const {
  const Package* root = draft_.files().PackageIn(root_);
  if (root == nullptr) return {};
  const absl::StatusOr<Packages>& members = draft_.files().MembersOf(*root);
  return draft_.Check(members.status(), root->file) ? *members : Packages();
}

// A filter is a member's name, its folder, or a glob for the folder above it.
bool NpmProject::Selects(const std::string& filter,
                         const Package& member) const {
  const std::string path = CleanPath(JoinPath(directory_, filter));
  const absl::string_view parent = DirName(member.directory);
  if (filter == member.WorkspaceName() || path == member.directory ||
      path == parent) {
    return true;
  }
  // In a subfolder, npm also tries the path as seen from the root.
  const std::string again =
      CleanPath(JoinPath(directory_, RelativeTo(path, root_)));
  if (again == parent) return true;
  if (filter.find_first_of("*?[{(!") == filter.npos) return false;
  const auto patterns = ChoicesOfForeign(filter);
  return !patterns || filter[0] == '!' ||
         std::ranges::any_of(*patterns, [&](const auto& glob) {
           return MatchesParts(CleanPath(glob), RelativeTo(parent, directory_),
                               '/');
         });
}

Packages NpmProject::Targets() const {
  const Package* root = draft_.RequirePackage(root_);
  if (root == nullptr) return {};
  if (!SelectsMembers()) return {root};
  Packages targets;
  const std::string with_root = Value("include-workspace-root");
  if (!with_root.empty() && with_root != "false") targets.push_back(root);
  const Packages members = AllMembers();
  const std::vector<std::string> filters = Values("workspace");
  if (filters.empty() && current_member_ != nullptr) {
    targets.push_back(current_member_);
  } else if (filters.empty()) {
    targets.insert(targets.end(), members.begin(), members.end());
    if (targets.empty()) {
      draft_.Unreadable(absl::StrCat(root->file, " has no workspaces"),
                        root->file);
    }
  }
  absl::flat_hash_set<const Package*> seen(targets.begin(), targets.end());
  for (const std::string& filter : filters) {
    if (!draft_.Spend(members.size() * (64 + filter.size()))) return {};
    bool found = false;
    for (const Package* member : members) {
      if (!Selects(filter, *member)) continue;
      found = true;
      if (seen.insert(member).second) targets.push_back(member);
    }
    if (!found) {
      draft_.Unreadable(absl::StrCat("there is no workspace ", filter),
                        root->file);
    }
  }
  std::erase_if(targets, [&](const Package* package) {
    return !draft_.Check(package->status, package->file);
  });
  return targets;
}

}  // namespace bailiff::scripts
