#include "runner/registries/user_settings.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/words/words.h"
#include "policy/files/name_rules.h"
#include "policy/files/wish.h"
#include "policy/glob/glob.h"
#include "policy/scope/scope.h"

namespace bailiff::registries {
namespace {

constexpr size_t kLargestSettings = 4 << 20;

bool CommandsCanChange(const FileAccess& files, const Trail& trail) {
  const auto can_change = [&](const std::string& path) {
    // A project brings its own files, whether or not commands see them.
    if (IsWithinAny(path, files.projects()) &&
        !IsWithin(files.home(), files.workspace())) {
      return true;
    }
    const NameClass name = files.Classify(path);
    return files.MayBeWritten(path) &&
           (name.hidden.empty() || name.hidden_by_default);
  };
  return can_change(trail.end) ||
         std::ranges::any_of(trail.links, can_change, &Trail::Link::path);
}

// Without the policy's `env.set`: under a ceiling, that is a stranger's.
Variables UsersVariables(const Host& host) {
  Variables variables = host.environment;
  // What npx or a script starts is handed the project's settings in these.
  if (variables.contains("npm_execpath")) {
    std::erase_if(variables, [](const auto& variable) {
      return IsAmongVariables("npm_config_* pnpm_config_*", variable.first);
    });
  }
  return variables;
}

class Gathering {
 public:
  Gathering(const Scope& scope, const Tool& tool)
      : scope_(scope), tool_(tool), known_(UsersVariables(scope.host)) {}

  absl::StatusOr<UserSettings> Gather() {
    RETURN_IF_ERROR(StampPrograms());
    for (const absl::string_view entry : WordsOf(tool_.files)) {
      const std::pair<std::string, absl::string_view> parts =
          absl::StrSplit(entry, '=');
      for (const absl::string_view choice : absl::StrSplit(parts.second, '|')) {
        const std::string path = PathOf(choice);
        if (!IsAbsolute(path)) continue;
        RETURN_IF_ERROR(Add(parts.first, path, true));
        break;
      }
    }
    for (const auto& [name, value] : known_) {
      const auto mentions = [&](const UserSettings::File& file) {
        return absl::StrContains(file.text, name);
      };
      if (IsAmongVariables(tool_.variables, name) ||
          (name != "_" && std::ranges::any_of(settings_.files, mentions))) {
        settings_.variables[name] = value;
      }
    }
    return std::move(settings_);
  }

 private:
  absl::Status StampPrograms() {
    for (const absl::string_view name : WordsOf(tool_.programs)) {
      const std::optional<Program> program = scope_.programs.Find(name, "/");
      if (!program || program->file.writable) continue;
      if (const auto mismatch = scope_.programs.CheckPins(*program)) {
        return absl::FailedPreconditionError(mismatch->message());
      }
      prefixes_[std::string(name)] =
          std::string(DirName(DirName(program->file.real_path)));
      absl::StrAppend(&settings_.programs, program->file.real_path, ":",
                      program->file.info.changed_ns, "\n");
    }
    return absl::OkStatus();
  }

  // Not absolute if it has no meaning here.
  std::string PathOf(absl::string_view written) {
    const size_t slash = std::min(written.find('/'), written.size());
    if (slash == 0) return std::string(written);
    const std::string name(written.substr(1, slash - 1));
    std::string start = scope_.host.home;
    if (written[0] != '~') {
      const Variables& from = written[0] == '$' ? known_ : prefixes_;
      const auto found = from.find(name);
      if (found == from.end()) return "";
      start = found->second;
      if (start.starts_with("~/")) start.replace(0, 1, scope_.host.home);
      if (written[0] == '$') settings_.variables[name] = start;
    }
    return IsAbsolute(start) ? absl::StrCat(start, written.substr(slash)) : "";
  }

  absl::Status Add(const std::string& role, const std::string& path,
                   bool may_be_folder) {
    Trail trail = FollowTrail(path);
    if (!trail.info || trail.info->type == FileType::kOther) {
      return absl::OkStatus();
    }
    if (CommandsCanChange(scope_.files, trail)) {
      if (role == "program") return absl::OkStatus();
      return absl::FailedPreconditionError(absl::StrCat(
          path, " is in the workspace, or where commands can write"));
    }
    std::string text;
    if (trail.info->type == FileType::kRegular) {
      ASSIGN_OR_RETURN(text, ReadFile(trail.end, kLargestSettings));
    } else if (role != "program") {
      if (!may_be_folder) return absl::OkStatus();
      ASSIGN_OR_RETURN(const auto entries, ListDirectory(trail.end));
      for (const DirectoryEntry& entry : entries) {
        RETURN_IF_ERROR(Add(role, JoinPath(path, entry.name), false));
      }
      return absl::OkStatus();
    }
    settings_.files.push_back({role, std::move(trail),
                               ToValidUtf8(absl::StrReplaceAll(
                                   absl::StripPrefix(text, "\xEF\xBB\xBF"),
                                   {{"\r\n", "\n"}, {"\r", "\n"}}))});
    return absl::OkStatus();
  }

  const Scope& scope_;
  const Tool& tool_;
  Variables known_;
  Variables prefixes_;
  UserSettings settings_;
};

}  // namespace

std::vector<const UserSettings::File*> UserSettings::FilesOf(
    absl::string_view role) const {
  std::vector<const File*> found;
  for (const File& file : files) {
    if (file.role == role) found.push_back(&file);
  }
  return found;
}

std::string UserSettings::Variable(absl::string_view name) const {
  const auto found = variables.find(std::string(name));
  return found == variables.end() ? "" : found->second;
}

std::string UserSettings::AsOneText() const {
  std::string text = programs;
  for (const File& file : files) {
    absl::StrAppend(&text, file.trail.end, ":", file.text.size(), ":",
                    file.text);
  }
  for (const auto& [name, value] : variables) {
    absl::StrAppend(&text, name, "=", value.size(), ":", value);
  }
  return text;
}

absl::StatusOr<UserSettings> GatherSettings(const Scope& scope,
                                            const Tool& tool) {
  return Gathering(scope, tool).Gather();
}

std::string ReadUsersFile(const Scope& scope, const std::string& path) {
  const Trail trail = FollowTrail(
      path.starts_with("~/") ? scope.host.home + path.substr(1) : path);
  if (path.empty() || CommandsCanChange(scope.files, trail)) return "";
  return ReadFile(trail.end, kLargestSettings).value_or("");
}

bool IsAmongVariables(absl::string_view patterns, absl::string_view name) {
  for (const absl::string_view pattern : WordsOf(patterns)) {
    if (StarMatches(pattern, name)) return true;
  }
  return false;
}

}  // namespace bailiff::registries
