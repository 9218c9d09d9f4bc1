#include "policy/files/defaults/home_rules.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/path.h"
#include "policy/files/trail.h"

namespace bailiff {
namespace {

constexpr absl::string_view kCredentials =
    ".ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .npmrc "
    ".yarnrc .yarnrc.yml .pypirc .pgpass .my.cnf .vault-token .terraformrc "
    ".terraform.d .password-store .pki .mozilla .thunderbird .Xauthority "
    ".bash_history .zsh_history .python_history .psql_history .mysql_history "
    ".node_repl_history .condarc .claude .claude.json .codex .gemini "
    ".cargo/credentials .cargo/credentials.toml .gem/credentials "
    ".m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties "
    ".config/gh .config/glab-cli .config/gcloud .config/git/credentials "
    ".config/containers .config/rclone .config/op .config/sops .config/pip "
    ".config/google-chrome .config/chromium .config/BraveSoftware "
    ".cache/huggingface/token .local/share/keyrings .local/share/kwalletd";

// What the user's next login, shell or editor runs.
constexpr absl::string_view kStartUpFiles =
    ".profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases "
    ".zshrc .zshenv .zprofile .zlogin .zlogout .xprofile .xinitrc .xsession "
    ".xsessionrc .pam_environment .gitconfig .vimrc .vim .emacs .emacs.d "
    ".tmux.conf bin .local/bin .cargo/bin .cargo/env .cargo/config.toml "
    ".config/git .config/fish .config/nvim .config/autostart .config/systemd "
    ".config/environment.d .config/direnv";

// Programs that are installed there, and settings that hold no secret.
constexpr absl::string_view kHarmless =
    ".nvm .volta .pyenv .rbenv .nodenv .goenv .asdf .sdkman .rustup .elan "
    ".ghcup .bun/bin .cargo/bin .cargo/registry .npm-global/bin "
    ".npm-global/lib "
    ".venv .local/bin .local/lib .local/pipx .local/share/pipx "
    ".local/share/fnm "
    ".local/share/mise .local/share/uv/python .local/share/uv/tools "
    ".tool-versions .python-version .node-version .nvmrc .ruby-version "
    ".go-version .editorconfig .gitignore .gitattributes .inputrc .hushlogin "
    ".prettierrc .clang-format .terminfo";

// Coding agents keep checkouts here, beside their credentials.
constexpr absl::string_view kAgentsWorktrees =
    ".claude/worktrees .codex/worktrees .gemini/worktrees";

// What Windows has besides, split at "|".
constexpr absl::string_view kWindowsCredentials =
    "_netrc|NTUSER.DAT|AppData/Local/Microsoft/Credentials|"
    "AppData/Local/Microsoft/Vault|AppData/Local/Microsoft/Edge/User Data|"
    "AppData/Local/Google/Chrome/User Data|AppData/Local/BraveSoftware|"
    "AppData/Roaming/Microsoft/Credentials|AppData/Roaming/Microsoft/Crypto|"
    "AppData/Roaming/Microsoft/Protect|AppData/Roaming/Microsoft/UserSecrets|"
    "AppData/Roaming/Microsoft/Windows/PowerShell/PSReadLine|"
    "AppData/Roaming/Mozilla|AppData/Roaming/Thunderbird|AppData/Roaming/gnupg|"
    "AppData/Roaming/GitHub CLI|AppData/Roaming/gcloud|AppData/Roaming/pip|"
    "AppData/Roaming/NuGet|AppData/Roaming/postgresql|AppData/Roaming/rclone";
constexpr absl::string_view kWindowsStartUpFiles =
    "Documents/PowerShell|Documents/WindowsPowerShell|AppData/Roaming/npm|"
    "AppData/Roaming/Microsoft/Windows/Start Menu|AppData/Roaming/Code/User|"
    "AppData/Local/Microsoft/WindowsApps|AppData/Local/Programs";

}  // namespace

void HideUnknownDotNames(const std::string& home, NameRules& names) {
  std::vector<std::string> shown;
  for (const absl::string_view name : absl::StrSplit(kHarmless, ' ')) {
    shown.push_back(JoinPath(home, name));
  }
  names.HideDotNames(home, std::move(shown));
}

std::string CredentialsAround(const std::string& workspace,
                              const std::string& home, const NameRules& names) {
  // Where these are links, the workspace's real path may be anywhere.
  const auto holds_workspace = [&](absl::string_view name) {
    const Trail trail = FollowTrail(name, home);
    return IsWithin(workspace, trail.end) && !IsWithin(home, trail.end);
  };
  for (const absl::string_view name : absl::StrSplit(kCredentials, ' ')) {
    if (!holds_workspace(name)) continue;
    const std::vector<absl::string_view> checkouts =
        absl::StrSplit(kAgentsWorktrees, ' ');
    std::string folder = JoinPath(home, name);
    if (!names.IsOpenedToRead(folder) &&
        std::ranges::none_of(checkouts, holds_workspace)) {
      return folder;
    }
  }
  return "";
}

void AddHomeRules(const std::vector<PathGrant>& grants, const Host& host,
                  const std::string& home, const std::string& workspace,
                  NameRules& names) {
  std::vector<const PathGrant*> folders;
  for (const PathGrant& grant : grants) {
    // The private home covers the real one in a grant of a folder above it.
    const bool above_home = grant.path != home && IsWithin(home, grant.path);
    if (grant.directory && grant.path == grant.source &&
        !(host.platform->has_mounts && above_home)) {
      folders.push_back(&grant);
    }
  }
  const auto add = [&](std::string path, bool hide) {
    const bool taken_in = std::ranges::any_of(folders, [&](const auto* grant) {
      return (hide || grant->kind == PathGrant::Kind::kWrite) &&
             path != grant->path && IsWithin(path, grant->path);
    });
    if (!taken_in) return;
    if (hide ? names.IsOpenedToRead(path) : names.IsOpenedToWrite(path)) return;
    names.Add({PathPattern(std::move(path)), hide,
               hide ? "the default for credentials"
                    : "the default for the home's start-up files"});
  };
  if (const std::string cargo =
          PathFromUser(host.Variable("CARGO_HOME")).value_or("");
      IsAbsolute(cargo)) {
    add(CleanPath(JoinPath(cargo, "credentials")), true);
    add(CleanPath(JoinPath(cargo, "credentials.toml")), true);
  }
  // A manager of dotfiles links them to a repository.
  for (const absl::string_view name : absl::StrSplit(kCredentials, ' ')) {
    if (Trail trail = FollowTrail(name, home);
        !trail.links.empty() && !IsWithin(workspace, trail.end)) {
      add(std::move(trail.end), true);
    }
  }
  std::erase_if(folders, [&](const auto* grant) {
    return !IsWithin(grant->path, home) && !IsWithin(home, grant->path);
  });
  if (folders.empty()) return;
  for (const absl::string_view name : absl::StrSplit(kCredentials, ' ')) {
    add(JoinPath(home, name), true);
  }
  for (const absl::string_view name : absl::StrSplit(kStartUpFiles, ' ')) {
    add(JoinPath(home, name), false);
  }
  if (host.platform->has_unix_folders) return;
  for (const bool hide : {true, false}) {
    for (const absl::string_view name : absl::StrSplit(
             hide ? kWindowsCredentials : kWindowsStartUpFiles, '|')) {
      add(JoinPath(home, name), hide);
    }
  }
}

}  // namespace bailiff
