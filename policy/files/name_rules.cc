#include "policy/files/name_rules.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/trail.h"
#include "policy/glob/glob.h"

namespace bailiff {
namespace {

// In the spelling of both globs and git's list of ignored files.
constexpr absl::string_view kEnvFiles[] = {
    ".env",       ".env[._~-]*", "*.env",      "*.env~",
    "*.env.bak",  "*.env.old",   "*.env.orig", "*.env.backup",
    "*.env.save", "*.env.local", ".dev.vars",  ".dev.vars[._~-]*"};

// As in ".env.example" and "example.env".
constexpr absl::string_view kTemplateWords[] = {
    "example", "examples", "sample", "template", "tmpl", "tpl", "dist"};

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
                                               ".devcontainer.json",
                                               "opencode.json",
                                               "opencode.jsonc"};

constexpr absl::string_view kAgentSettings[] = {
    ".aider.conf.yml",   ".claude.json",      ".claude/settings*.json",
    ".codex/*.json",     ".codex/*.toml",     ".cursor/*.json",
    ".gemini/*.json",    ".kiro/settings/*",  ".mcp.json",
    ".opencode/*.json*", ".opencode/plugin*", ".windsurf/*.json",
    "opencode.json*"};

// Each runs programs, or says where the settings that do are found.
constexpr absl::string_view kGitSettings[] = {".git", "commondir", "config",
                                              "config.worktree", "hooks"};

bool IsListed(std::span<const absl::string_view> names,
              absl::string_view name) {
  return std::ranges::any_of(names, [&](absl::string_view listed) {
    return absl::EqualsIgnoreCase(listed, name);
  });
}

bool HasEnvName(absl::string_view name) {
  // Every entry of a workspace comes here, and few get past this.
  bool likely = false;
  for (size_t dot = name.find('.'); dot != name.npos && !likely;
       dot = name.find('.', dot + 1)) {
    likely = absl::StartsWithIgnoreCase(name.substr(dot), ".env") ||
             absl::StartsWithIgnoreCase(name.substr(dot), ".dev.vars");
  }
  return likely && std::ranges::any_of(kEnvFiles, [&](absl::string_view glob) {
           return NameMatches(glob, name, LetterCase::kAny);
         });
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
                                            const Platform& platform) {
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

void NameRules::Add(Rule rule) {
  ruled_names_.Add(rule.pattern.NameFragment());
  rules_.push_back(std::move(rule));
}

void NameRules::HideDotNames(const std::string& home,
                             std::vector<std::string> shown) {
  home_ = home;
  shown_ = std::move(shown);
  for (const auto* opened : {&read_, &write_}) {
    for (const PathPattern& pattern : *opened) {
      if (!IsWithin(home, pattern.base())) shown_.push_back(pattern.base());
    }
  }
}

bool NameRules::IsUnknownDotName(absl::string_view folder,
                                 absl::string_view name) const {
  if (home_.empty() || !IsWithin(folder, home_) ||
      !absl::StartsWith(folder == home_ ? name : RelativeTo(folder, home_),
                        ".")) {
    return false;
  }
  const std::string path = JoinPath(folder, name);
  // An installation can have a registry's login among its own files.
  if (name == "npmrc" || name == "pip.conf" || name == "uv-receipt.toml" ||
      name == "pipx_metadata.json") {
    return !IsOpenedToRead(path);
  }
  return !IsOpenedToRead(path) &&
         std::ranges::none_of(shown_, [&](const std::string& shown) {
           return IsWithin(path, shown) || IsWithin(shown, path);
         });
}

void NameRules::ExtendHiding(const std::string& workspace,
                             const std::string& top) {
  for (const Rule& rule : std::vector(rules_)) {
    if (rule.hide && rule.pattern.base() == workspace &&
        rule.pattern.MatchesAtAnyDepth()) {
      Add({rule.pattern.WithBase(top), true, rule.why});
    }
  }
}

NameClass NameRules::OfEntry(absl::string_view folder, absl::string_view name,
                             bool in_project) const {
  NameClass found;
  const std::span rules(rules_.data(),
                        ruled_names_.FoundIn(name) ? rules_.size() : 0);
  for (const Rule& rule : rules) {
    absl::string_view& why = rule.hide ? found.hidden : found.protect;
    if (why.empty() && rule.pattern.MayMatchName(name, LetterCase::kAny) &&
        rule.pattern.Matches(JoinPath(folder, name), LetterCase::kAny)) {
      why = rule.why;
    }
  }
  if (found.hidden.empty() && IsUnknownDotName(folder, name)) {
    found.hidden = "the default for the home's dot-names";
    found.hidden_as_unknown = true;
  }
  if (!in_project) return found;
  if (found.hidden.empty() && HasEnvName(name) && !IsEnvTemplate(name)) {
    const std::string path = JoinPath(folder, name);
    if (!IsOpenedToRead(path)) {
      found.hidden = "the default for .env files";
      found.hidden_by_default = true;
    }
  }
  if (found.protect.empty() &&
      (absl::StartsWith(name, ".") ||
       absl::StartsWithIgnoreCase(name, "opencode.")) &&
      IsListed(kToolSettings, name) &&
      !IsOpenedToWrite(JoinPath(folder, name))) {
    found.protect = "the default for settings that your own tools run";
    found.protected_by_default = true;
  }
  return found;
}

absl::string_view NameRules::ProtectionOfGitEntry(
    absl::string_view folder, absl::string_view name) const {
  if (!IsListed(kGitSettings, name) ||
      IsOpenedToWrite(JoinPath(folder, name))) {
    return {};
  }
  return kGitFolderReason;
}

bool NameRules::LeadsInto(absl::string_view folder) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return rule.pattern.LeadsInto(folder, LetterCase::kAny);
  });
}

std::vector<std::string> NameRules::FragmentsOf(bool hidden) const {
  std::vector<std::string> fragments;
  for (const Rule& rule : rules_) {
    if (rule.hide != hidden) continue;
    std::string name = rule.pattern.NameFragment();
    fragments.push_back(rule.pattern.literal() || name.empty()
                            ? JoinPath(rule.pattern.base(), "")
                            : std::move(name));
  }
  if (!hidden) {
    for (const absl::string_view name : kToolSettings) {
      fragments.push_back(absl::StrCat("/", name, "/"));
    }
    return fragments;
  }
  fragments.insert(fragments.end(), {".env", ".dev.vars"});
  if (!home_.empty()) fragments.push_back(home_ + "/.");
  return fragments;
}

bool NameRules::IsOpenedToRead(absl::string_view path) const {
  return AnySpells(read_, path) || AnySpells(write_, path);
}

bool NameRules::IsOpenedToWrite(absl::string_view path) const {
  return AnySpells(write_, path);
}

bool IsSkippedFolder(absl::string_view name) { return name == "node_modules"; }

bool HoldsAgentsWorktrees(absl::string_view folder, absl::string_view name) {
  return name == "worktrees" && BaseName(folder) == ".claude";
}

bool IsAgentsSettingsFile(absl::string_view path) {
  return std::ranges::any_of(kAgentSettings, [&](absl::string_view glob) {
    return NameMatches(glob, path, LetterCase::kAny);
  });
}

bool IsEnvTemplate(absl::string_view name) {
  if (!HasEnvName(name)) return false;
  if (absl::EndsWithIgnoreCase(name, ".env")) name.remove_suffix(4);
  return IsListed(kTemplateWords, name.substr(name.find_last_of("._-") + 1));
}

std::string DefaultHiddenAsGitIgnore() {
  std::string lines =
      absl::StrCat(absl::StrJoin(kEnvFiles, "\n"), "\n!?*.env*/\n");
  for (const absl::string_view word : kTemplateWords) {
    absl::StrAppend(&lines, "!.env*[._-]", word, "\n!.dev.vars*[._-]", word,
                    "\n!", word, ".env\n!*[._-]", word, ".env\n");
  }
  return lines;
}

bool IsSparedFolder(const std::string& folder) {
  return !absl::StartsWithIgnoreCase(BaseName(folder), ".env") ||
         StatNoFollow(JoinPath(folder, "pyvenv.cfg")).ok() ||
         StatNoFollow(JoinPath(folder, "conda-meta")).ok();
}

std::string SpellSetting(absl::string_view field, absl::string_view value) {
  return absl::StrCat("files { ", field, ": \"", absl::Utf8SafeCEscape(value),
                      "\" }");
}

absl::StatusOr<std::vector<PathPattern>> ParseSetting(
    absl::string_view field, absl::string_view value, absl::string_view folder,
    absl::string_view home, const Platform& platform) {
  // A policy for several platforms has paths such as /opt, which match nothing.
  const bool posix = !platform.has_drive_letters ||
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
