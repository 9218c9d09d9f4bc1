#include "planner/scripts/project_files.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/words/words.h"
#include "planner/scripts/managers/settings.h"
#include "policy/glob/glob.h"

namespace bailiff::scripts {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;
constexpr size_t kMaxManifestBytes = 8 * kMebibyte;
constexpr size_t kMaxSettingsBytes = kMebibyte;
constexpr size_t kMaxRefusedSettings = 8;

std::vector<Setting> ParseSettings(absl::string_view text,
                                   SettingsFormat format) {
  if (format == SettingsFormat::kNpmrc) return ParseNpmrc(text);
  return format == SettingsFormat::kYarnrc ? ParseYarnrc(text)
                                           : ParseYamlSettings(text);
}

// The key as npm would spell it.
std::string PlainKey(absl::string_view key, SettingsFormat format) {
  if (format == SettingsFormat::kYaml) return FromCamelCase(key);
  if (format == SettingsFormat::kYarnrc && absl::ConsumePrefix(&key, "--")) {
    // A default flag, for one command as in "--add.exact" or for all.
    key.remove_prefix(key.find('.') + 1);
    absl::ConsumePrefix(&key, "no-");
  }
  return std::string(key == "workspace[]" ? "workspace" : key);
}

}  // namespace

std::string Package::WorkspaceName() const {
  if (!manifest.name.empty()) return manifest.name;
  const absl::string_view parent = BaseName(DirName(directory));
  return absl::StartsWith(parent, "@")
             ? absl::StrCat(parent, "/", BaseName(directory))
             : std::string(BaseName(directory));
}

const FileAccess::Located* ProjectFiles::Locate(const std::string& path) {
  const auto [entry, added] = located_.try_emplace(path);
  // Without mounts the host's home is in reach, but is not the commands' home.
  if (added && (scope_.platform().has_mounts ||
                path != JoinPath(scope_.host.home, ".npmrc"))) {
    if (auto located = scope_.files.Reach(path); located.ok()) {
      entry->second = *std::move(located);
    }
  }
  return entry->second ? &*entry->second : nullptr;
}

bool ProjectFiles::Is(FileType type, const std::string& path) {
  const FileAccess::Located* located = Locate(path);
  return located != nullptr && located->info.type == type;
}

std::string ProjectFiles::RealPathOf(const std::string& path) {
  if (path == scope_.files.workspace()) return path;
  const FileAccess::Located* located = Locate(path);
  return located == nullptr ? CleanPath(path) : located->real_path;
}

std::string ProjectFiles::Display(absl::string_view path) const {
  return std::string(RelativeTo(path, scope_.files.workspace()));
}

absl::StatusOr<std::string> ProjectFiles::Read(const std::string& path,
                                               size_t limit) {
  const FileAccess::Located& located = *Locate(path);
  if (located.info.size > limit) {
    return absl::ResourceExhaustedError(
        absl::StrCat("larger than ", limit / kMebibyte, " MiB"));
  }
  ASSIGN_OR_RETURN(const Handle file, OpenRegularFile(located.host_path));
  // A running command could have swapped in a link to what it cannot read.
  ASSIGN_OR_RETURN(const FileInfo info, Stat(file));
  if (info.id != located.info.id) {
    return absl::AbortedError("replaced while it was being read");
  }
  return ReadToEnd(file, limit);
}

const Package* ProjectFiles::PackageIn(const std::string& directory) {
  const std::string path = JoinPath(directory, "package.json");
  if (!Is(FileType::kRegular, path)) return nullptr;
  const auto [entry, added] = packages_.try_emplace(directory);
  Package& package = entry->second;
  if (!added) return &package;
  package.directory = directory;
  package.file = Display(path);
  const absl::StatusOr<std::string> text = Read(path, kMaxManifestBytes);
  absl::StatusOr<Manifest> manifest =
      text.ok() ? ParseManifest(*text) : text.status();
  package.status = manifest.status();
  if (manifest.ok()) package.manifest = *std::move(manifest);
  return &package;
}

const SettingsFile* ProjectFiles::SettingsIn(const std::string& path,
                                             SettingsFormat format) {
  if (Locate(path) == nullptr || Is(FileType::kDirectory, path)) return nullptr;
  const auto [entry, added] = settings_.try_emplace(path);
  SettingsFile& settings = entry->second;
  if (!added) return &settings;
  settings.file = Display(path);
  const absl::StatusOr<std::string> text = Read(path, kMaxSettingsBytes);
  settings.status = text.status();
  if (!text.ok()) return &settings;
  const auto& allowed = scope_.policy.settings().packages().allow_setting();
  for (Setting& setting : ParseSettings(*text, format)) {
    const std::string key = PlainKey(setting.key, format);
    const std::string value = setting.values.empty() ? "" : setting.values[0];
    // npm replaces ${NAME} in a value, and reads escapes in a quoted one.
    const bool literal = value.find_first_of("$\\") == value.npos;
    if ((IsModelledSetting(key) && literal) ||
        HasWord("packages shell-emulator ignore-dep-scripts", key)) {
      setting.key = key;
      settings.followed.push_back(std::move(setting));
    } else if (IsHarmlessSetting(key, value)) {
      continue;
    } else if (!IsListed(allowed, setting.key)) {
      settings.refused.push_back(std::move(setting));
      if (settings.refused.size() == kMaxRefusedSettings) break;
    } else if (CanRunInstallScripts(key) &&
               settings.undoing.size() < kMaxRefusedSettings) {
      settings.undoing.push_back(std::move(setting));
    }
  }
  return &settings;
}

const absl::StatusOr<Packages>& ProjectFiles::MembersOf(const Package& root) {
  const auto [entry, added] = members_.try_emplace(&root);
  if (added) {
    entry->second =
        FindMembers(*this, root.directory, root.manifest.workspaces);
  }
  return entry->second;
}

const absl::StatusOr<Packages>& ProjectFiles::YarnMembersOf(
    const Package& root) {
  const auto [entry, added] = yarn_members_.try_emplace(&root);
  if (!added) return entry->second;
  std::vector<std::string> patterns = root.manifest.workspaces;
  std::erase_if(patterns, [](const std::string& pattern) {
    return absl::StartsWith(pattern, "!");
  });
  return entry->second = FindMembers(*this, root.directory, patterns);
}

const absl::StatusOr<Packages>& ProjectFiles::PnpmMembersOf(
    const std::string& directory, const SettingsFile* workspace) {
  const auto [entry, added] = pnpm_members_.try_emplace(
      workspace == nullptr ? directory : workspace->file);
  if (!added) return entry->second;
  std::vector<std::string> patterns = {"**"};
  if (workspace != nullptr) {
    for (const Setting& setting : workspace->followed) {
      if (setting.key == "packages") patterns = setting.values;
    }
  }
  return entry->second = FindMembers(*this, directory, patterns);
}

bool IsListed(const google::protobuf::RepeatedPtrField<std::string>& patterns,
              absl::string_view name) {
  return std::ranges::any_of(patterns, [&](const auto& pattern) {
    return NameMatches(pattern, name);
  });
}

}  // namespace bailiff::scripts
