#include "policy/files/defaults/downloads.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/path.h"
#include "base/url.h"
#include "policy/files/defaults/toolchains.h"
#include "policy/files/path_pattern.h"

namespace bailiff {
namespace {

constexpr absl::string_view kReadOnlyUntilInstall[] = {".cargo/registry",
                                                       "go/pkg/mod"};

// Not all of these two folders: pre-commit parks other projects' edits
// beside its hooks, and browsers' profiles lie beside Playwright's.
constexpr absl::string_view kReadOnlyDownloads[] = {
    ".cache/pre-commit/repo*",
    ".cache/ms-playwright/{chromium,firefox,webkit,ffmpeg}*-[0-9]*"};

struct Cache {
  // From the home: where commands look, and where the user's is by default.
  absl::string_view root;
  absl::string_view part;
  // The variable that moves the user's.
  const char* variable;
  // Where root's is.
  const char* of_root = nullptr;
};

constexpr Cache kCaches[] = {
    {".npm", "_cacache", "npm_config_cache"},
    {".local/share/pnpm", "store", "PNPM_HOME"},
    {".cache/pnpm", "", ""},
    {".cache/yarn", "", "YARN_CACHE_FOLDER", "/usr/local/share/.cache/yarn"},
    {".yarn/berry", "cache", "YARN_GLOBAL_FOLDER"},
    {".cache/node/corepack", "", "COREPACK_HOME"},
    {".cache/pip", "", "PIP_CACHE_DIR"},
    {".cache/uv", "", "UV_CACHE_DIR"},
    {".m2", "repository", ""},
    {".m2", "wrapper", ""},
    {".gradle", "caches/modules-2", "GRADLE_USER_HOME"},
    {".gradle", "wrapper", "GRADLE_USER_HOME"},
    {".gradle", "jdks", "GRADLE_USER_HOME"}};

std::string UsersRoot(const Cache& cache, const Host& host) {
  if (std::string named = host.Variable(cache.variable); IsAbsolute(named)) {
    return named;
  }
  for (const auto& [usual, variable] :
       {std::pair(".cache", "XDG_CACHE_HOME"),
        std::pair(".local/share", "XDG_DATA_HOME")}) {
    absl::string_view rest = cache.root;
    const std::string named = host.Variable(variable);
    if (IsAbsolute(named) && absl::ConsumePrefix(&rest, usual)) {
      return absl::StrCat(named, rest);
    }
  }
  std::string usual = JoinPath(host.home, cache.root);
  if (cache.of_root == nullptr || Stat(usual).ok()) return usual;
  const auto info = Stat(cache.of_root);
  return info.ok() && info->owner == Stat(host.home).value_or(FileInfo()).owner
             ? cache.of_root
             : usual;
}

}  // namespace

Downloads FindDownloads(const Host& host, const std::string& home,
                        const std::vector<std::string>& untrusted) {
  const auto fits = [&](const Trail& trail) {
    return trail.info && trail.info->type == FileType::kDirectory &&
           !IsWithin(home, trail.end) && trail.end != "/tmp" &&
           !IsWithinAny(trail.end, untrusted) &&
           !PassesThrough(trail, untrusted);
  };
  Downloads found;
  for (const absl::string_view glob : kReadOnlyDownloads) {
    for (const PathPattern& pattern :
         PathPattern::Parse(glob, home, home)
             .value_or(std::vector<PathPattern>())) {
      for (const std::string& path :
           pattern.Expand().value_or(std::vector<std::string>())) {
        Trail trail = FollowTrail(path);
        // A clone of a private repository has the login that it was made with.
        const auto clone = ReadFile(JoinPath(path, ".git/config"), 1 << 20);
        if (!fits(trail) || (clone.ok() && HasUrlWithLogin(*clone))) {
          continue;
        }
        found.read_only.push_back(
            {.trail = std::move(trail), .why = kToolchainsReason});
      }
    }
  }
  for (const absl::string_view name : kReadOnlyUntilInstall) {
    if (Trail trail = FollowTrail(name, home); fits(trail)) {
      found.until_install.emplace_back(
          name, Wish{.trail = std::move(trail), .why = kToolchainsReason});
    }
  }
  for (const Cache& cache : kCaches) {
    const std::string source = JoinPath(UsersRoot(cache, host), cache.part);
    if (!Stat(source).ok()) continue;
    const Trail trail = FollowTrail(source);
    // A variable may name a folder that other tools use too.
    const bool shared = std::ranges::any_of(kCaches, [&](const Cache& other) {
      return other.root != cache.root &&
             IsWithin(UsersRoot(other, host), source);
    });
    if (!fits(trail) || shared) continue;
    // Or root's Yarn would not look in the home.
    if (cache.of_root != nullptr)
      found.variables["XDG_CACHE_HOME"] = JoinPath(home, ".cache");
    found.caches.push_back({.path = CleanPath(absl::StrCat(
                                home, "/", cache.root, "/", cache.part)),
                            .source = trail.end,
                            .directory = true,
                            .why = kToolchainsReason});
  }
  return found;
}

}  // namespace bailiff
