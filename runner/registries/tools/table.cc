// One row for each tool. No question names a host, or has a tool look for one.

#include <algorithm>

#include "runner/registries/ask_gradle.h"
#include "runner/registries/ask_maven.h"
#include "runner/registries/ask_pip.h"
#include "runner/registries/tool.h"
#include "runner/registries/tools/readers.h"

namespace bailiff::registries {
namespace {

#define NPM_FILES                                                              \
  "npmrc=/etc/npmrc "                                                          \
  "npmrc=$NPM_CONFIG_GLOBALCONFIG|$npm_config_globalconfig|"                   \
  "$NPM_CONFIG_PREFIX/etc/npmrc|$npm_config_prefix/etc/npmrc|@node/etc/npmrc " \
  "npmrc=$NPM_CONFIG_USERCONFIG|$npm_config_userconfig|~/.npmrc "
#define NPM_VARIABLES \
  "npm_config_* NPM_CONFIG_* NODE_EXTRA_CA_CERTS COREPACK_* "
#define NPM_HANDED_ON                                               \
  "npm_config_registry NPM_CONFIG_REGISTRY npm_config_@*:registry " \
  "COREPACK_NPM_REGISTRY "
#define NPM_QUESTION \
  "npm config list --json --offline --logs-max=0 --no-update-notifier; "
#define COREPACK "program=$COREPACK_HOME|~/.cache/node/corepack "
#define NETRC "netrc=$NETRC|~/.netrc "

constexpr absl::string_view kNpmPackages = "/**/-/*.tgz /**/npm/**/*.tgz";
constexpr absl::string_view kPythonPackages =
    "/**/*.whl /**/*.whl.metadata /**/pypi/**/*.tar.gz /**/pypi/**/*.zip";

constexpr Tool kTools[] = {
    {.name = "npm",
     .programs = "node npm",
     .files = NPM_FILES,
     .variables = NPM_VARIABLES,
     .handed_on = NPM_HANDED_ON,
     .question = NPM_QUESTION,
     .read = ReadNpm,
     .package_paths = kNpmPackages},
    {.name = "pnpm",
     .programs = "node npm pnpm",
     .files = NPM_FILES COREPACK
     "npmrc=$XDG_CONFIG_HOME/pnpm/rc|~/.config/pnpm/rc "
     "npmrc=$XDG_CONFIG_HOME/pnpm/auth.ini|~/.config/pnpm/auth.ini "
     "pnpm=$XDG_CONFIG_HOME/pnpm/config.yaml|~/.config/pnpm/config.yaml",
     .variables = NPM_VARIABLES "pnpm_config_* PNPM_CONFIG_*",
     .handed_on = NPM_HANDED_ON "pnpm_config_registry PNPM_CONFIG_REGISTRY",
     .question = NPM_QUESTION R"(printf '\f'; pnpm config list --json; true)",
     .read = ReadNpm,
     .package_paths = kNpmPackages},
    {.name = "yarn",
     .programs = "node npm yarn",
     .files =
         NPM_FILES COREPACK "yarnrc=/usr/local/share/.yarnrc yarnrc=~/.yarnrc "
                            "yarnrc.yml=~/.yarnrc.yml",
     .variables = NPM_VARIABLES "YARN_*",
     .handed_on = NPM_HANDED_ON "YARN_REGISTRY YARN_NPM_REGISTRY_SERVER",
     .question = NPM_QUESTION R"(printf '\f\f'
         export COREPACK_HOME="${COREPACK_HOME:-$HOME/.cache/node/corepack}" HOME="$PWD"
         usual=$(yarn --offline --no-default-rc config get registry) ||
           usual=$(yarn config get npmRegistryServer)
         echo "$usual")",
     .read = ReadYarn,
     .package_paths = kNpmPackages},
    {.name = "pip",
     .programs = "python3 python",
     .files = NETRC "pip=/etc/xdg/pip/pip.conf pip=/etc/pip.conf "
                    "pip=~/.pip/pip.conf "
                    "pip=$XDG_CONFIG_HOME/pip/pip.conf|~/.config/pip/pip.conf "
                    "pip=@python3/pip.conf pip=$PIP_CONFIG_FILE",
     .variables = "PIP_* REQUESTS_CA_BUNDLE CURL_CA_BUNDLE",
     .handed_on = "PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS "
                  "PIP_NO_INDEX PIP_TRUSTED_HOST PIP_REQUIRE_HASHES "
                  "PIP_ONLY_BINARY",
     .question = "$(command -v python3 || echo python) -",
     .input = AskPip,
     .read = ReadFindings,
     .package_paths = kPythonPackages},
    {.name = "uv",
     .programs = "uv python3",
     .files = NETRC "system=/etc/uv/uv.toml system=/etc/xdg/uv/uv.toml "
                    "user=$UV_CONFIG_FILE|$XDG_CONFIG_HOME/uv/uv.toml|"
                    "~/.config/uv/uv.toml",
     .variables = "UV_*INDEX* UV_FIND_LINKS UV_EXCLUDE_NEWER",
     .handed_on = "UV_INDEX UV_DEFAULT_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL "
                  "UV_INDEX_STRATEGY UV_FIND_LINKS UV_EXCLUDE_NEWER",
     .question = "uv pip compile --offline --no-cache --no-header "
                 "--emit-index-url --emit-find-links -",
     .read = ReadUv,
     .package_paths = kPythonPackages,
     .fetch = "uv sync"},
    {.name = "cargo",
     .programs = "cargo",
     .files = "cargo=$CARGO_HOME/config|~/.cargo/config "
              "cargo=$CARGO_HOME/config.toml|~/.cargo/config.toml "
              "cargo=$CARGO_HOME/credentials|~/.cargo/credentials "
              "cargo=$CARGO_HOME/credentials.toml|~/.cargo/credentials.toml",
     .variables = "CARGO_REGISTRIES_* CARGO_HTTP_CAINFO",
     .handed_on = "CARGO_REGISTRIES_*_INDEX",
     .question = R"(
         for name in credentials credentials.toml; do
           file=${CARGO_HOME:-$HOME/.cargo}/$name
           [ ! -f "$file" ] || { ln -sf "$file" tokens.toml; set -- --config tokens.toml; }
         done
         RUSTC_BOOTSTRAP=1 cargo -Zunstable-options "$@" config get --format json || exit
         printf '\f'
         CARGO_HOME=$PWD CARGO_LOG=debug cargo install --offline a 2>&1; true)",
     .read = ReadCargo,
     .package_paths = "/**/crates/*/*/download /**/*.crate",
     .fetch = "cargo fetch"},
    {.name = "go",
     .programs = "go",
     .files = NETRC "go=$GOENV|$XDG_CONFIG_HOME/go/env|~/.config/go/env",
     .variables = "GOPROXY GOSUMDB GOPRIVATE GONOPROXY GONOSUMDB",
     .question = "GOTOOLCHAIN=local go env -json GOPROXY GOSUMDB GOPRIVATE "
                 "GONOPROXY GONOSUMDB",
     .read = ReadGo,
     .fetch = "go mod download"},
    {.name = "maven",
     .programs = "mvn java",
     .files = "maven=@mvn/conf/settings.xml maven=~/.m2/settings.xml "
              "maven=~/.m2/settings-security.xml "
              "program=~/.m2/wrapper/dists",
     .question = R"sh(
         cat > AskMaven.java
         mvn=$(command -v mvn || find "$HOME/.m2/wrapper/dists" -path '*/bin/mvn' | tail -n 1)
         home=$("${mvn:-mvn}" --batch-mode --version | sed -n 's/^Maven home: //p')
         [ -n "$home" ] || exit 127
         "${JAVA_HOME:+$JAVA_HOME/bin/}java" -cp "$home/lib/*" AskMaven.java "$home")sh",
     .input = AskMaven,
     .read = ReadFindings},
    {.name = "gradle",
     .programs = "gradle java",
     .files =
         "gradle=@gradle/init.d "
         "gradle=$GRADLE_USER_HOME/gradle.properties|~/.gradle/"
         "gradle.properties "
         "gradle=$GRADLE_USER_HOME/init.gradle|~/.gradle/init.gradle "
         "gradle=$GRADLE_USER_HOME/init.gradle.kts|~/.gradle/init.gradle.kts "
         "gradle=$GRADLE_USER_HOME/init.d|~/.gradle/init.d "
         "program=$GRADLE_USER_HOME/wrapper/dists|~/.gradle/wrapper/dists",
     .variables = "ORG_GRADLE_PROJECT_*",
     .question = R"sh(
         cat > settings.gradle
         own=${GRADLE_USER_HOME:-$HOME/.gradle}
         gradle=$(command -v gradle || find "$own/wrapper/dists" -path '*/bin/gradle' | tail -n 1)
         mkdir home
         for name in gradle.properties init.gradle init.gradle.kts init.d; do
           [ ! -e "$own/$name" ] || ln -s "$own/$name" home
         done
         "${gradle:-gradle}" --offline --no-daemon --no-configuration-cache -q -g home help)sh",
     .input = AskGradle,
     .read = ReadFindings},
};

#undef NPM_FILES
#undef NPM_VARIABLES
#undef NPM_HANDED_ON
#undef NPM_QUESTION
#undef COREPACK
#undef NETRC

}  // namespace

const Tool* FindTool(absl::string_view name) {
  const Tool* found = std::ranges::find(kTools, name, &Tool::name);
  return found == std::end(kTools) ? nullptr : found;
}

}  // namespace bailiff::registries
