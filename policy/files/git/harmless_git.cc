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
     "compression loosecompression whitespace untrackedcache splitindex "
     "sparsecheckout sparsecheckoutcone sharedrepository longpaths fscache "
     "preloadindex commitgraph multipackindex commentchar commentstring "
     "trustctime checkstat warnambiguousrefs bigfilethreshold hidedotfiles "
     "packedgitlimit packedgitwindowsize deltabasecachelimit fsync fsyncmethod "
     "checkroundtripencoding maxtreedepth"},
    {"extensions", false,
     "objectformat compatobjectformat refstorage worktreeconfig "
     "relativeworktrees preciousobjects noop",
     "partialclone"},
    {"user", false, "name email useconfigonly"},
    {"author", false, "name email"},
    {"committer", false, "name email"},
    {"remote", true,
     "fetch push mirror tagopt prune prunetags promisor partialclonefilter "
     "skipdefaultupdate skipfetchall followremotehead gh-resolved",
     "url pushurl"},
    {"remote", false, "", "pushdefault"},
    {"branch", true, "merge rebase description vscode-merge-base gh-merge-base",
     "remote pushremote"},
    {"branch", false, "autosetupmerge autosetuprebase sort"},
    {"submodule", true, "active branch ignore shallow fetchrecursesubmodules",
     "url"},
    {"submodule", false, "active fetchjobs"},
    {"init", false, "defaultbranch defaultobjectformat defaultrefformat"},
    {"add", false, "ignoreerrors"},
    {"am", false, "keepcr threeway"},
    {"apply", false, "ignorewhitespace whitespace"},
    {"blame", false,
     "blankboundary coloring date showemail showroot markignoredlines "
     "markunblamablelines ignorerevsfile"},
    {"checkout", false, "guess workers thresholdforparallelism"},
    {"commit", false, "gpgsign verbose status cleanup"},
    {"commitgraph", false, "*"},
    {"diff", false,
     "algorithm colormoved colormovedws context interhunkcontext "
     "indentheuristic mnemonicprefix noprefix relative renamelimit renames "
     "statgraphwidth statnamewidth submodule ignoresubmodules "
     "wserrorhighlight"},
    {"feature", false, "manyfiles experimental"},
    {"fetch", false,
     "prune prunetags parallel output showforcedupdates writecommitgraph "
     "unpacklimit negotiationalgorithm"},
    {"gc", false, "auto autodetach autopacklimit writecommitgraph cruftpacks"},
    {"grep", false,
     "linenumber column patterntype extendedregexp threads fullname"},
    {"i18n", false, "commitencoding logoutputencoding"},
    {"index", false,
     "version sparse skiphash threads recordendofindexentries "
     "recordoffsettable"},
    {"lfs", false, "repositoryformatversion fetchinclude fetchexclude"},
    {"lfs", true, "access locksverify"},
    {"log", false,
     "abbrevcommit date decorate diffmerges excludedecoration follow "
     "graphcolors mailmap showroot"},
    {"maintenance", false, "auto autodetach"},
    {"merge", false,
     "ff conflictstyle autostash log stat renames renamelimit directoryrenames "
     "renormalize verbosity defaulttoupstream"},
    {"pack", false, "threads window windowmemory depth compression usesparse"},
    {"protocol", false, "version"},
    {"pull", false, "rebase ff autostash"},
    {"push", false, "default autosetupremote followtags useforceifincludes"},
    {"rebase", false,
     "autostash autosquash updaterefs forkpoint stat abbreviatecommands "
     "missingcommitscheck rebasemerges backend"},
    {"receive", false, "denynonfastforwards denydeletes"},
    {"rerere", false, "enabled autoupdate"},
    {"sparse", false, "expectfilesoutsideofpatterns"},
    {"splitindex", false, "*"},
    {"stash", false, "showincludeuntracked showpatch showstat index"},
    {"status", false,
     "aheadbehind branch short showstash renames renamelimit relativepaths "
     "submodulesummary displaycommentprefix"},
    {"tag", false, "gpgsign sort"},
    {"versionsort", false, "suffix"},
    {"worktree", false, "guessremote userelativepaths"},
    {"advice", false, "*"},
    {"color", false, "*"},
    {"color", true, "*"},
    {"column", false, "*"},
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
  if (setting.Is("submodule", "update")) {
    return HasWord("checkout merge rebase none", setting.value.value_or(""));
  }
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
