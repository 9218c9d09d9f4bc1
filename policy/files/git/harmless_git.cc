#include "policy/files/git/harmless_git.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "base/words/words.h"

namespace bailiff {
namespace {

struct HarmlessKeys {
  absl::string_view section;
  bool has_subsection;
  // Split at spaces. "*" is any.
  absl::string_view names;
  // These hold a repository's address.
  absl::string_view addresses;
};

constexpr HarmlessKeys kHarmlessKeys[] = {
    {"core", false,
     "repositoryformatversion filemode bare logallrefupdates ignorecase "
     "precomposeunicode symlinks autocrlf eol safecrlf quotepath abbrev "
     "compression whitespace untrackedcache splitindex sparsecheckout "
     "sparsecheckoutcone sharedrepository"},
    {"extensions", false,
     "objectformat refstorage worktreeconfig relativeworktrees",
     "partialclone"},
    {"user", false, "name email"},
    {"author", false, "name email"},
    {"committer", false, "name email"},
    {"remote", true,
     "fetch push mirror tagopt prune promisor partialclonefilter",
     "url pushurl"},
    {"branch", true, "merge rebase description", "remote pushremote"},
    {"submodule", true, "active branch ignore shallow", "url"},
    {"submodule", false, "active"},
    {"init", false, "defaultbranch"},
    {"pull", false, "rebase ff"},
    {"push", false, "default autosetupremote followtags"},
    {"fetch", false, "prune"},
    {"merge", false, "ff conflictstyle"},
    {"rebase", false, "autostash autosquash"},
    {"receive", false, "denynonfastforwards"},
    {"commit", false, "gpgsign"},
    {"tag", false, "gpgsign"},
    {"gc", false, "auto"},
    {"maintenance", false, "auto"},
    {"index", false, "version sparse"},
    {"lfs", false, "repositoryformatversion"},
    {"color", false, "*"},
    {"advice", false, "*"},
};

// Any other makes git start a program named after it.
constexpr absl::string_view kGitSchemes[] = {"https", "http", "ssh", "git",
                                             "file"};

bool IsPlainAddress(absl::string_view address) {
  const size_t colon = address.find(':');
  if (absl::StartsWith(address, "-")) return false;
  if (colon == absl::string_view::npos) return true;
  const absl::string_view rest = address.substr(colon + 1);
  if (absl::StartsWith(rest, ":")) return false;
  return !absl::StartsWith(rest, "//") ||
         (std::ranges::count(kGitSchemes, address.substr(0, colon)) != 0 &&
          !absl::StartsWith(rest, "//-"));
}

}  // namespace

bool IsHarmless(const GitSetting& setting) {
  return std::ranges::any_of(kHarmlessKeys, [&](const HarmlessKeys& keys) {
    if (keys.section != setting.section ||
        keys.has_subsection != setting.subsection.has_value()) {
      return false;
    }
    return keys.names == "*" || HasWord(keys.names, setting.name) ||
           (HasWord(keys.addresses, setting.name) &&
            IsPlainAddress(setting.value.value_or("")));
  });
}

}  // namespace bailiff
