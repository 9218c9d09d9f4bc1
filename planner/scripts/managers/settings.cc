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

// What npm 12 adds. It takes no abbreviations, so these change none.
constexpr absl::string_view kNpm12Switches =
    "allow-unused-patches ignore-existing ignore-extension "
    "ignore-patch-failures keep-edit-dir strict-npmrc";
constexpr absl::string_view kNpm12Values =
    "edit-dir extension-file global-ignore-file patches-dir to";

constexpr absl::string_view kModelled =
    "if-present ignore-scripts include-workspace-root workspace workspaces";

// Followed as flags. In a file they would apply to every nested call too.
constexpr absl::string_view kModelledAsFlags =
    "call global location package prefix yes";

constexpr absl::string_view kRisky =
    "browser editor extension-file git globalconfig init-module init.module "
    "node-gyp node-options onload-script script-shell shell userconfig viewer "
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
    "catalog-mode catalog-prune catalogs child-concurrency ci "
    "cleanup-unused-catalogs dangerously-allow-all-builds dedupe-direct-deps "
    "dedupe-injected-deps dedupe-peer-dependents dedupe-peers deploy-all-files "
    "disallow-workspace-cycles dlx-cache-max-age embed-readme "
    "enable-global-virtual-store enable-modules-dir enable-pre-post-scripts "
    "exclude-links-from-lockfile extend-node-path fail-if-no-match "
    "fetch-min-speed-ki-bps fetch-warn-timeout-ms fix-lockfile "
    "force-legacy-deploy frozen-lockfile frozen-store git-branch-lockfile "
    "git-checks git-shallow-hosts global-bin-dir global-dir hoist "
    "hoist-pattern hoist-workspace-packages hoisting-limits http-proxy "
    "ignore-compatibility-db ignore-dep-scripts ignore-patch-failures "
    "ignore-pnpmfile ignore-workspace-cycles ignore-workspace-root-check "
    "ignored-built-dependencies ignored-optional-dependencies "
    "init-package-manager inject-workspace-packages link-workspace-packages "
    "lockfile lockfile-include-tarball-url lockfile-only "
    "merge-git-branch-lockfiles merge-git-branch-lockfiles-branch-pattern "
    "minimum-release-age minimum-release-age-exclude "
    "minimum-release-age-exclude-prune minimum-release-age-ignore-missing-time "
    "minimum-release-age-strict modules-cache-max-age named-registries "
    "network-concurrency never-built-dependencies no-proxy "
    "node-download-mirrors node-experimental-package-map node-linker "
    "node-package-map-type node-version only-built-dependencies "
    "only-built-dependencies-file optimistic-repeat-install overrides "
    "pack-gzip-level package-extensions package-import-method "
    "package-manager-strict package-manager-strict-version packages "
    "patched-dependencies peer-dependency-rules peers-suffix-max-length "
    "prefer-frozen-lockfile prefer-symlinked-executables "
    "prefer-workspace-packages public-hoist-pattern publish-branch "
    "recursive-install registries registry-supports-time-field reporter "
    "reporter-hide-prefix required-scripts resolution-mode "
    "resolve-peers-from-workspace-root save-catalog-name "
    "save-workspace-protocol shamefully-hoist shared-workspace-lockfile "
    "shell-emulator side-effects-cache side-effects-cache-readonly sort "
    "state-dir store-dir stream strict-dep-builds strict-peer-dependencies "
    "strict-store-pkg-content-check supported-architectures symlink "
    "sync-injected-deps-after-scripts trust-lockfile trust-policy "
    "trust-policy-exclude trust-policy-ignore-after update update-config "
    "use-beta-cli use-running-store-server use-stderr verify-store-integrity "
    "versioning virtual-store-dir virtual-store-dir-max-length "
    "virtual-store-only workspace-concurrency";

constexpr absl::string_view kHarmlessInYarn =
    "approved-git-repositories cache-folder cache-migration-mode "
    "changeset-base-refs changeset-ignore-patterns check-files "
    "checksum-behavior clone-concurrency compression-level constraints-path "
    "default-language-name default-protocol default-semver-range-prefix "
    "deferred-version-folder disable-self-update-check emoji "
    "enable-cache-clean enable-colors enable-global-cache enable-hardened-mode "
    "enable-hyperlinks enable-immutable-cache enable-immutable-installs "
    "enable-inline-builds enable-inline-hunks enable-message-names "
    "enable-mirror enable-network enable-offline-mode enable-progress-bars "
    "enable-scripts enable-strict-settings enable-strict-ssl enable-telemetry "
    "enable-timers enable-tips enable-transparent-workspaces exact "
    "global-folder http-proxy http-retry http-timeout https-ca-file-path "
    "https-cert-file-path https-key-file-path ignore-engines ignore-optional "
    "ignore-path ignore-platform immutable-patterns init-editor-config "
    "init-fields init-scope install-state-path last-update-check "
    "lastupdatecheck log-filters minizip network-settings network-timeout "
    "nm-hoisting-limits nm-mode nm-self-references non-interactive "
    "npm-always-auth npm-audit-exclude-packages npm-audit-ignore-advisories "
    "npm-audit-registry npm-auth-ident npm-auth-token npm-minimal-age-gate "
    "npm-preapproved-packages npm-publish-access npm-publish-provenance "
    "npm-publish-registry npm-registries npm-registry-server npm-scopes "
    "patch-folder pnp-data-path pnp-enable-esm-loader pnp-enable-inlining "
    "pnp-fallback-mode pnp-ignore-patterns pnp-mode pnp-unplugged-folder "
    "pnp-zip-backend pnpm-install-concurrency pnpm-store-folder "
    "prefer-aggregate-cache-info prefer-deferred-versions prefer-interactive "
    "prefer-reuse prefer-truncated-lines progress-bar-style pure-lockfile "
    "silent task-pool-concurrency task-pool-mode telemetry-interval "
    "telemetry-user-id ts-enable-auto-types unsafe-http-whitelist "
    "version-commit-hooks version-git-message version-git-sign version-git-tag "
    "version-sign-git-tag version-tag-prefix virtual-folder win-link-type "
    "workspaces-experimental yarn-offline-mirror yarn-offline-mirror-pruning";

// Registries and their credentials, and whether and from where packages
// download binaries.
constexpr absl::string_view kHarmlessPatterns =
    "@*:registry //*:-auth //*:-authtoken //*:-password //*:always-auth "
    "//*:cafile //*:certfile //*:email //*:keyfile //*:username *-mirror "
    "*-binary-host *-binary-site *-cdnurl *-download-host *-download-base-url "
    "//*:ca //*:cert //*:key *-mirror-url *-download-url *-download-root "
    "*-cdn-url *-dist-url *-skip-*download* *-skip-*install *-skip-browser-gc "
    "*-download-connection-timeout node-mirror:*";

// Harmless only when they are turned off.
constexpr absl::string_view kHarmlessWhenOff =
    "enable-constraints-checks global global-shims "
    "manage-package-manager-versions yes";

// With another value, pnpm first installs something.
constexpr absl::string_view kHarmlessWhenOnlyChecking =
    "pm-on-fail runtime-on-fail verify-deps-before-run";

constexpr absl::string_view kRunInstallScripts =
    ".npm-extension.cjs .npm-extension.mjs .pnpmfile.cjs .pnpmfile.mjs "
    "config-dependencies extension-file global-pnpmfile modules-dir "
    "modules-folder npm-path onload-script plugins pnpmfile rc-filename "
    "use-yarnrc yarn-path";

// JSON has no comments, so people write them as keys. "//host/:key" is none.
bool IsComment(absl::string_view key) {
  return HasWord("$schema $comment comment comments -comment _comment", key) ||
         ((absl::StartsWith(key, "//") || absl::StartsWith(key, "#")) &&
          !absl::StrContains(key, '$') &&
          (!absl::StrContains(key, ':') || absl::StartsWith(key, "// ")));
}

}  // namespace

FlagType TypeOfNpmFlag(absl::string_view name) {
  if (HasWord(kNpmSwitches, name) || HasWord(kNpm12Switches, name)) {
    return FlagType::kSwitch;
  }
  if (HasWord(kNpm12Values, name)) return FlagType::kValue;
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

std::string SettingOfVariable(absl::string_view name) {
  for (const absl::string_view prefix :
       {"npm_config_", "pnpm_config_", "yarn_"}) {
    if (absl::StartsWithIgnoreCase(name, prefix)) {
      return AsEnvironmentKey(name.substr(prefix.size()));
    }
  }
  return "";
}

bool CanRunInstallScripts(absl::string_view key) {
  return HasWord(kRunInstallScripts, AsEnvironmentKey(key));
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
  if (IsComment(name) ||
      (HasWord(kHarmlessWhenOff, name) && value == "false")) {
    return true;
  }
  if (HasWord(kHarmlessWhenOnlyChecking, name)) {
    return HasWord("false ignore warn error", value);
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
