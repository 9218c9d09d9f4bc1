#include "planner/scripts/managers/settings.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/words/words.h"
#include "policy/glob/glob.h"

namespace bailiff::scripts {
namespace {

// All of npm 11's settings, by type. An abbreviation depends on the whole list.
constexpr absl::string_view kNpmSwitches =
    "all allow-same-version allow-scripts-pending allow-scripts-pin audit "
    "bin-links bypass-2fa color commit-hooks dangerously-allow-all-scripts "
    "description dev diff-ignore-all-space diff-name-only diff-no-prefix "
    "diff-text dry-run engine-strict force foreground-scripts "
    "format-package-lock fund git-tag-version global global-style if-present "
    "ignore-scripts include-attestations include-staged include-workspace-root "
    "init-private install-links json legacy-bundling legacy-peer-deps link "
    "long offline omit-lockfile-registry-resolved package-lock "
    "package-lock-only packages-all parseable prefer-dedupe prefer-offline "
    "prefer-online progress provenance read-only rebuild-bundle save "
    "save-bundle save-dev save-exact save-optional save-peer save-prod "
    "shrinkwrap sign-git-commit sign-git-tag strict-allow-scripts "
    "strict-peer-deps strict-ssl timing unicode update-notifier usage version "
    "versions workspaces-update";
constexpr absl::string_view kNpmNullableSwitches =
    "browser expect-results optional production workspaces yes";
constexpr absl::string_view kNpmTexts =
    "call diff-dst-prefix diff-src-prefix editor git heading init-author-email "
    "init-author-name init-license init-type init.author.email "
    "init.author.name init.license message pack-destination preid save-prefix "
    "scope searchexclude searchopts shell tag tag-version-prefix user-agent "
    "viewer";
constexpr absl::string_view kNpmValues =
    "_auth access allow-directory allow-file allow-git allow-remote "
    "allow-scripts also audit-level auth-type before ca cache cache-max "
    "cache-min cafile cert cidr cpu depth diff diff-unified "
    "expect-result-count expires fetch-retries fetch-retry-factor "
    "fetch-retry-maxtimeout fetch-retry-mintimeout fetch-timeout globalconfig "
    "https-proxy include init-author-url init-module init-version "
    "init.author.url init.module init.version install-strategy key libc "
    "local-address location lockfile-version loglevel logs-dir logs-max "
    "maxsockets min-release-age min-release-age-exclude name node-gyp "
    "node-options noproxy omit only orgs orgs-permission os otp package "
    "packages packages-and-scopes-permission password prefix provenance-file "
    "proxy registry replace-registry-host sbom-format sbom-type scopes "
    "script-shell searchlimit searchstaleness token-description umask "
    "userconfig which workspace";

constexpr absl::string_view kModelled =
    "if-present ignore-scripts include-workspace-root workspace workspaces";

// Followed as flags. In a file they would apply to every nested call too.
constexpr absl::string_view kModelledAsFlags =
    "call global location package prefix yes";

constexpr absl::string_view kRisky =
    "browser editor git globalconfig init-module init.module node-gyp "
    "node-options onload-script script-shell shell userconfig viewer "
    // A nested pnpm or Yarn obeys these.
    "config-dependencies config-dir dir execution-env extra-bin-paths filter "
    "filter-prod global-pnpmfile manage-package-manager-versions modules-dir "
    "modules-folder node-path npm-path pnpmfile recursive use-node-version "
    "verify-deps-before-run workspace-dir workspace-root yarn-path";

constexpr absl::string_view kHarmlessInOlderNpm =
    "always-auth auth-token email init.author.url metrics-registry "
    "msvs-version optional-dependencies scripts-prepend-node-path send-metrics "
    "spin unsafe-perm username _authtoken _password tmp disturl runtime target "
    "arch target-arch build-from-source";

constexpr absl::string_view kHarmlessInPnpm =
    "aggregate-output allow-builds allow-non-applied-patches "
    "allow-unused-patches allowed-deprecated-versions audit-config "
    "auto-install-peers bail block-exotic-subdeps cache-dir catalog "
    "catalog-mode catalogs child-concurrency cleanup-unused-catalogs "
    "dangerously-allow-all-builds dedupe-direct-deps dedupe-injected-deps "
    "dedupe-peer-dependents disallow-workspace-cycles "
    "enable-global-virtual-store enable-modules-dir enable-pre-post-scripts "
    "exclude-links-from-lockfile extend-node-path fail-if-no-match "
    "fix-lockfile frozen-lockfile git-branch-lockfile git-checks hoist "
    "hoist-pattern hoist-workspace-packages ignore-compatibility-db "
    "ignore-dep-scripts ignore-patch-failures ignore-pnpmfile "
    "ignore-workspace-cycles ignore-workspace-root-check "
    "ignored-built-dependencies ignored-optional-dependencies "
    "inject-workspace-packages link-workspace-packages lockfile "
    "lockfile-include-tarball-url lockfile-only minimum-release-age "
    "minimum-release-age-exclude modules-cache-max-age network-concurrency "
    "never-built-dependencies node-linker node-version only-built-dependencies "
    "only-built-dependencies-file optimistic-repeat-install overrides "
    "package-extensions package-import-method package-manager-strict "
    "package-manager-strict-version packages patched-dependencies "
    "peer-dependency-rules peers-suffix-max-length prefer-frozen-lockfile "
    "prefer-symlinked-executables prefer-workspace-packages "
    "public-hoist-pattern publish-branch recursive-install "
    "registry-supports-time-field reporter reporter-hide-prefix "
    "required-scripts resolution-mode resolve-peers-from-workspace-root "
    "save-workspace-protocol shamefully-hoist shared-workspace-lockfile "
    "shell-emulator side-effects-cache side-effects-cache-readonly sort "
    "state-dir store-dir stream strict-dep-builds strict-peer-dependencies "
    "strict-store-pkg-content-check supported-architectures symlink "
    "trust-policy trust-policy-exclude update-config use-stderr "
    "verify-store-integrity virtual-store-dir-max-length workspace-concurrency";

constexpr absl::string_view kHarmlessInYarn =
    "cache-folder cache-migration-mode changeset-base-refs "
    "changeset-ignore-patterns check-files checksum-behavior compression-level "
    "default-language-name default-protocol default-semver-range-prefix "
    "disable-self-update-check emoji enable-colors enable-global-cache "
    "enable-hardened-mode enable-hyperlinks enable-immutable-cache "
    "enable-immutable-installs enable-inline-builds enable-message-names "
    "enable-mirror enable-network enable-offline-mode enable-progress-bars "
    "enable-scripts enable-strict-ssl enable-telemetry enable-timers "
    "enable-tips enable-transparent-workspaces exact global-folder http-proxy "
    "http-retry http-timeout https-ca-file-path ignore-engines ignore-optional "
    "ignore-path ignore-platform immutable-patterns init-fields init-scope "
    "install-state-path last-update-check lastupdatecheck log-filters "
    "network-settings network-timeout nm-hoisting-limits nm-mode "
    "nm-self-references non-interactive npm-always-auth "
    "npm-audit-exclude-packages npm-audit-ignore-advisories npm-audit-registry "
    "npm-auth-ident npm-auth-token npm-minimal-age-gate "
    "npm-preapproved-packages npm-publish-access npm-publish-provenance "
    "npm-publish-registry npm-registries npm-registry-server npm-scopes "
    "patch-folder prefer-interactive prefer-reuse progress-bar-style "
    "pure-lockfile silent unsafe-http-whitelist version-commit-hooks "
    "version-git-message version-git-sign version-git-tag version-tag-prefix "
    "workspaces-experimental yarn-offline-mirror yarn-offline-mirror-pruning";

// Registries and their credentials, and where packages download binaries from.
constexpr absl::string_view kHarmlessPatterns =
    "@*:registry //*:-auth //*:-authtoken //*:-password //*:always-auth "
    "//*:cafile //*:certfile //*:email //*:keyfile //*:username *-mirror "
    "*-binary-host *-binary-site *-cdnurl *-download-host *-download-base-url "
    "*-skip-download *-skip-chromium-download";

// Harmless only when they are turned off.
constexpr absl::string_view kHarmlessWhenOff =
    "global manage-package-manager-versions verify-deps-before-run yes";

}  // namespace

FlagType TypeOfNpmFlag(absl::string_view name) {
  if (HasWord(kNpmSwitches, name)) return FlagType::kSwitch;
  if (HasWord(kNpmNullableSwitches, name)) return FlagType::kNullableSwitch;
  if (HasWord(kNpmTexts, name)) return FlagType::kText;
  return HasWord(kNpmValues, name) ? FlagType::kValue : FlagType::kUnknown;
}

absl::string_view CompleteNpmFlag(absl::string_view prefix) {
  Abbreviation abbreviation(prefix);
  for (absl::string_view list :
       {kNpmSwitches, kNpmNullableSwitches, kNpmTexts, kNpmValues}) {
    abbreviation.Offer(list);
  }
  return abbreviation.word();
}

std::string AsEnvironmentKey(absl::string_view key) {
  std::string result = absl::AsciiStrToLower(key);
  if (!result.empty()) std::replace(result.begin() + 1, result.end(), '_', '-');
  return result;
}

bool IsModelledSetting(absl::string_view key) {
  return HasWord(kModelled, key);
}

bool IsRiskySetting(absl::string_view key) {
  if (HasWord(kRisky, key)) return true;
  // Under another spelling, this npm ignores what a nested one obeys.
  const std::string nested = AsEnvironmentKey(key);
  return nested != key &&
         (HasWord(kRisky, nested) || HasWord(kModelled, nested) ||
          HasWord(kModelledAsFlags, nested));
}

bool IsHarmlessSetting(absl::string_view key, absl::string_view value) {
  const std::string name = AsEnvironmentKey(absl::StripSuffix(key, "[]"));
  if (HasWord(kHarmlessWhenOff, name) && HasWord("false warn error", value)) {
    return name == "verify-deps-before-run" || value == "false";
  }
  if (HasWord(kRisky, name) || HasWord(kModelled, name) ||
      HasWord(kModelledAsFlags, name)) {
    return false;
  }
  if (TypeOfNpmFlag(name) != FlagType::kUnknown ||
      HasWord(kHarmlessInOlderNpm, name) || HasWord(kHarmlessInPnpm, name) ||
      HasWord(kHarmlessInYarn, name)) {
    return true;
  }
  // A variable in a key can make it any other key.
  if (absl::StrContains(name, '$') && !absl::StartsWith(name, "//"))
    return false;
  for (absl::string_view pattern : WordsOf(kHarmlessPatterns)) {
    if (NameMatches(pattern, name)) return true;
  }
  return false;
}

}  // namespace bailiff::scripts
