#include "policy/files/git/user_git_config.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/path.h"
#include "policy/files/wish.h"

namespace bailiff {
namespace {

constexpr size_t kMostUserGitFiles = 64;

constexpr std::pair<absl::string_view, absl::string_view> kGitPathKeys[] = {
    {"core.hookspath", "hook"},
    {"init.templatedir", "template"},
    {"commit.template", "template message msg commit"},
    {"mailmap.file", "mailmap"},
    {"diff.orderfile", "order"},
    {"blame.ignorerevsfile", "ignore"}};

// The same condition for a git that has another home, and reads it elsewhere.
std::string AnchorCondition(const std::string& condition,
                            const std::string& file, const std::string& home) {
  const std::pair<std::string, absl::string_view> parts =
      absl::StrSplit(condition, absl::MaxSplits(':', 1));
  const auto& [kind, pattern] = parts;
  const bool in_home = absl::StartsWith(pattern, "~/");
  if (!kind.starts_with("gitdir") ||
      !(in_home || absl::StartsWith(pattern, "./"))) {
    return condition;
  }
  const std::string folder(in_home ? FollowTrail(home).end
                                   : DirName(FollowTrail(file).end));
  return absl::StrCat(
      kind, ":",
      absl::StrReplaceAll(
          PathForUser(folder),
          {{"\\", kThisPlatform.has_drive_letters ? "/" : "\\\\"},
           {"[", "\\["},
           {"*", "\\*"},
           {"?", "\\?"}}),
      pattern.substr(1));
}

}  // namespace

UserGitConfig::UserGitConfig(const Host& host,
                             std::vector<std::string> untrusted, bool system)
    : home_(host.home), untrusted_(std::move(untrusted)), parts_(1) {
  const auto named = [&](const char* variable) {
    const std::string path = PathFromUser(host.Variable(variable)).value_or("");
    return IsAbsolute(path) ? path : "";
  };
  const std::string no_system = host.Variable("GIT_CONFIG_NOSYSTEM");
  if (bool off = true;
      system &&
      (no_system.empty() || (absl::SimpleAtob(no_system, &off) && !off))) {
    const std::string file = named("GIT_CONFIG_SYSTEM");
    Read(file.empty() ? "/etc/gitconfig" : file, 0);
  }
  if (const std::string file = named("GIT_CONFIG_GLOBAL"); !file.empty()) {
    Read(file, 0);
  } else {
    Read(JoinPath(UserGitFolder(host), "config"), 0);
    Read(JoinPath(host.home, ".gitconfig"), 0);
  }
  ReadEnvironment(host);
}

void UserGitConfig::Read(const std::string& file, size_t part) {
  if (files_.size() == kMostUserGitFiles) return unread_.push_back(file);
  files_.push_back(file);
  const Trail trail = FollowTrail(file);
  // As /dev/null is named, to have none.
  if (!trail.info || trail.info->type != FileType::kRegular) return;
  // Whoever can change one file could have another tool's settings included.
  const bool writable = IsWithinAny(trail.end, untrusted_);
  if (!writable && (steerable_ || PassesThrough(trail, untrusted_)) &&
      BaseName(DirName(trail.end)) != "git" && !MayShow(trail, "git")) {
    return unread_.push_back(file);
  }
  steerable_ = steerable_ || writable || PassesThrough(trail, untrusted_);
  absl::StatusOr<GitConfig> config = ReadGitConfig(trail.end);
  // Git too does without a file that it may not read.
  if (absl::IsPermissionDenied(config.status())) return;
  if (!config.ok() || !config->complete) unread_.push_back(file);
  if (!config.ok()) return;
  for (GitSetting& setting : config->settings) {
    Add(std::move(setting), file, part);
  }
}

void UserGitConfig::Add(GitSetting setting, const std::string& file,
                        size_t part) {
  const std::string included = IncludedPath(setting, file, home_);
  if (included.empty()) return parts_[part].push_back(std::move(setting));
  if (!setting.subsection) return Read(included, part);
  setting.subsection = AnchorCondition(*setting.subsection, file, home_);
  setting.value = absl::StrCat(parts_.size());
  parts_[part].push_back(std::move(setting));
  parts_.emplace_back();
  Read(included, parts_.size() - 1);
}

void UserGitConfig::ReadEnvironment(const Host& host) {
  size_t count = 0;
  if (!absl::SimpleAtoi(host.Variable("GIT_CONFIG_COUNT"), &count)) return;
  for (size_t i = 0; i < std::min(count, host.environment.size()); ++i) {
    const std::string key = host.Variable(absl::StrCat("GIT_CONFIG_KEY_", i));
    const size_t first = key.find('.');
    const size_t last = key.rfind('.');
    if (first == std::string::npos) continue;
    GitSetting setting{absl::AsciiStrToLower(key.substr(0, first)),
                       std::nullopt,
                       absl::AsciiStrToLower(key.substr(last + 1)),
                       host.Variable(absl::StrCat("GIT_CONFIG_VALUE_", i))};
    if (first < last)
      setting.subsection = key.substr(first + 1, last - first - 1);
    // Not one that a file cannot spell.
    if (ParseGitConfig(FormatGitConfig({setting})).settings ==
        std::vector{setting}) {
      Add(std::move(setting), "/", 0);
    }
  }
}

std::vector<std::string> UserGitConfig::Values(absl::string_view section,
                                               absl::string_view name) const {
  std::vector<std::string> values;
  for (const std::vector<GitSetting>& part : parts_) {
    for (const GitSetting& setting : part) {
      if (setting.Is(section, name) && !setting.value.value_or("").empty()) {
        values.push_back(*setting.value);
      }
    }
  }
  return values;
}

bool UserGitConfig::MayShow(const Trail& trail, absl::string_view words) const {
  // A run in another workspace may have planted a link.
  if (!steerable_ && trail.links.empty()) return true;
  const absl::string_view folder = DirName(trail.end);
  if ((steerable_ || PassesThrough(trail, untrusted_)) &&
      !IsWithinAny(trail.end, untrusted_) && folder != FollowTrail(home_).end &&
      folder != FollowTrail(".config/git", home_).end) {
    return false;
  }
  const std::string name = absl::AsciiStrToLower(BaseName(trail.end));
  for (const absl::string_view word : absl::StrSplit(words, ' ')) {
    if (absl::StrContains(name, word)) {
      return !absl::StrContains(name, "credential");
    }
  }
  return false;
}

std::string UserGitConfig::Stamp(const std::vector<std::string>& more) const {
  std::string stamp;
  for (const auto* paths : {&files_, &more}) {
    for (const std::string& path : *paths) {
      const FileInfo info = Stat(path).value_or(FileInfo());
      if (info.type != FileType::kRegular) continue;
      absl::StrAppend(&stamp, info.id.inode, " ", info.size, " ",
                      info.changed_ns, ",");
    }
  }
  return stamp;
}

std::string UserGitFolder(const Host& host) {
  const std::string named = host.Variable("XDG_CONFIG_HOME");
  return JoinPath(IsAbsolute(named) ? named : JoinPath(host.home, ".config"),
                  "git");
}

absl::string_view WordsOfGitPath(const GitSetting& setting) {
  const std::string key = setting.Key();
  const auto* known = std::ranges::find_if(
      kGitPathKeys, [&](const auto& entry) { return entry.first == key; });
  const bool names_path =
      known != std::end(kGitPathKeys) && !setting.value.value_or("").empty();
  return names_path ? known->second : "";
}

}  // namespace bailiff
