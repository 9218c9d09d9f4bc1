#include "policy/files/name_rules.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/trail.h"

namespace bailiff {
namespace {

constexpr absl::string_view kTemplateEndings[] = {
    ".example", ".examples", ".sample", ".template", ".tmpl", ".tpl", ".dist"};

// What editors, shells and coding agents run, or take commands from, when they
// open a folder.
constexpr absl::string_view kToolSettings[] = {".aider.conf.yml",
                                               ".claude",
                                               ".codex",
                                               ".continue",
                                               ".cursor",
                                               ".devcontainer",
                                               ".envrc",
                                               ".gemini",
                                               ".husky",
                                               ".idea",
                                               ".kiro",
                                               ".mcp.json",
                                               ".opencode",
                                               ".roo",
                                               ".vscode",
                                               ".windsurf",
                                               ".zed",
                                               ".claude.json",
                                               ".devcontainer.json"};

// Each runs programs, or says where the settings that do are found.
constexpr absl::string_view kGitSettings[] = {".git", "commondir", "config",
                                              "config.worktree", "hooks"};

bool IsListed(std::span<const absl::string_view> names,
              absl::string_view name) {
  return std::ranges::any_of(names, [&](absl::string_view listed) {
    return absl::EqualsIgnoreCase(listed, name);
  });
}

bool IsEnvFile(absl::string_view name) {
  return absl::EqualsIgnoreCase(name, ".env") ||
         (absl::StartsWithIgnoreCase(name, ".env.") && !IsEnvTemplate(name));
}

bool AnySpells(const std::vector<PathPattern>& patterns,
               absl::string_view path) {
  return std::ranges::any_of(patterns, [&](const PathPattern& pattern) {
    return pattern.SpellsName() && pattern.Matches(path, LetterCase::kExact);
  });
}

}  // namespace

absl::StatusOr<NameRules> NameRules::Create(const v1::FilePolicy& policy,
                                            const std::string& workspace,
                                            const std::string& home,
                                            Platform platform) {
  NameRules names;
  for (const bool hide : {true, false}) {
    const absl::string_view field = hide ? "hide" : "protect";
    for (const std::string& text : hide ? policy.hide() : policy.protect()) {
      ASSIGN_OR_RETURN(const auto patterns,
                       ParseSetting(field, text, workspace, home, platform));
      for (const PathPattern& pattern : patterns) {
        const std::string why = SpellSetting(field, text);
        names.Add({pattern, hide, why});
        // Following a planted link here can only cover more.
        std::string real = FollowTrail(pattern.base(), "/", platform).end;
        if (real != pattern.base()) {
          names.Add({pattern.WithBase(std::move(real)), hide, why});
        }
      }
    }
  }
  for (const bool write : {true, false}) {
    std::vector<PathPattern>& opened = write ? names.write_ : names.read_;
    for (const std::string& text : write ? policy.write() : policy.read()) {
      ASSIGN_OR_RETURN(const auto patterns,
                       ParseSetting(write ? "write" : "read", text, workspace,
                                    home, platform));
      opened.insert(opened.end(), patterns.begin(), patterns.end());
    }
  }
  return names;
}

NameClass NameRules::OfEntry(absl::string_view folder, absl::string_view name,
                             bool in_project) const {
  NameClass found;
  for (const Rule& rule : rules_) {
    absl::string_view& why = rule.hide ? found.hidden : found.protect;
    if (why.empty() && rule.pattern.MayMatchName(name, LetterCase::kAny) &&
        rule.pattern.Matches(JoinPath(folder, name), LetterCase::kAny)) {
      why = rule.why;
    }
  }
  if (!in_project || !absl::StartsWith(name, ".")) return found;
  if (found.hidden.empty() && IsEnvFile(name)) {
    const std::string path = JoinPath(folder, name);
    if (!IsOpenedToRead(path)) {
      found.hidden = "the default for .env files";
      found.hidden_by_default = true;
    }
  }
  if (found.protect.empty() && IsListed(kToolSettings, name) &&
      !IsOpenedToWrite(JoinPath(folder, name))) {
    found.protect = "the default for settings that your own tools run";
  }
  return found;
}

absl::string_view NameRules::ProtectionOfGitEntry(
    absl::string_view folder, absl::string_view name) const {
  if (!IsListed(kGitSettings, name) ||
      IsOpenedToWrite(JoinPath(folder, name))) {
    return {};
  }
  return "the default for git's hooks and config";
}

bool NameRules::LeadsInto(absl::string_view folder) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return rule.pattern.LeadsInto(folder, LetterCase::kAny);
  });
}

bool NameRules::IsOpenedToRead(absl::string_view path) const {
  return AnySpells(read_, path) || AnySpells(write_, path);
}

bool NameRules::IsOpenedToWrite(absl::string_view path) const {
  return AnySpells(write_, path);
}

bool IsSkippedFolder(absl::string_view name) { return name == "node_modules"; }

bool IsEnvTemplate(absl::string_view name) {
  return absl::StartsWithIgnoreCase(name, ".env.") &&
         IsListed(kTemplateEndings, name.substr(name.rfind('.')));
}

std::string DefaultHiddenAsGitIgnore() {
  std::string lines = ".env\n.env.*\n";
  for (const absl::string_view ending : kTemplateEndings) {
    absl::StrAppend(&lines, "!.env*", ending, "\n");
  }
  return lines;
}

bool IsPythonEnvironment(const std::string& folder) {
  return StatNoFollow(JoinPath(folder, "pyvenv.cfg")).ok() ||
         StatNoFollow(JoinPath(folder, "conda-meta")).ok();
}

std::string SpellSetting(absl::string_view field, absl::string_view value) {
  return absl::StrCat("files { ", field, ": \"", absl::Utf8SafeCEscape(value),
                      "\" }");
}

absl::StatusOr<std::vector<PathPattern>> ParseSetting(absl::string_view field,
                                                      absl::string_view value,
                                                      absl::string_view folder,
                                                      absl::string_view home,
                                                      Platform platform) {
  // A policy for several platforms has paths such as /opt, which match nothing.
  const bool posix = platform == Platform::kPosix ||
                     (IsAbsolute(value) && !absl::StartsWith(value, "//"));
  const absl::StatusOr<std::string> path =
      posix ? std::string(value) : FromWindowsPath(value);
  auto patterns =
      path.ok() ? PathPattern::Parse(*path, folder, home) : path.status();
  if (patterns.ok()) return patterns;
  return absl::InvalidArgumentError(
      absl::StrCat(SpellSetting(field, value.substr(0, 200)), ": ",
                   patterns.status().message()));
}

}  // namespace bailiff
