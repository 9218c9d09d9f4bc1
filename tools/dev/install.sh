# shellcheck shell=bash
# Installs what ./dev needs. Tools that are not Debian's go under the user's cache.

tools_cache=${XDG_CACHE_HOME:-$HOME/.cache}/bailiff

fail() {
  echo "dev: $*" >&2
  exit 1
}

build_packages=(g++ mold bazel-rules-cc bazel-skylib protobuf-compiler libabsl-dev libcli11-dev
  libevent-dev libmd-dev libprotobuf-dev libre2-dev libseccomp-dev libsqlite3-dev nlohmann-json3-dev
  libboost-dev libssl-dev libvterm-dev zlib1g-dev)
test_packages=(libgmock-dev libgtest-dev curl dash git git-lfs gpg gpg-agent hostname make mawk
  openssh-client openssl procps python3 python3-pip python3-venv python3-yaml util-linux)

missing_packages() {
  local installed package
  installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2> /dev/null || true)
  for package in "$@"; do
    grep -qxF "$package installed" <<< "$installed" || echo "$package"
  done
}

# Prints why Debian's packages are not used, or nothing if they are.
reason_for_conda() {
  case ${BAILIFF_PACKAGES:-} in
    conda) echo "BAILIFF_PACKAGES is conda" ;;
    debian) ;;
    '')
      if [[ -n ${BAILIFF_PACKAGES_INSTALLED:-} ]]; then
        return
      elif ! grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release || ! command -v apt-get > /dev/null; then
        echo "this is not Debian 12"
      elif ((EUID != 0)) && ! command -v sudo > /dev/null && [[ -n $(missing_packages "${build_packages[@]}") ]]; then
        echo "Debian's packages are missing and there is no sudo"
      fi
      ;;
    *) fail "BAILIFF_PACKAGES must be debian or conda, not $BAILIFF_PACKAGES" ;;
  esac
}

why_conda=$(reason_for_conda) || exit
# shellcheck source=tools/dev/conda.sh
source tools/dev/conda.sh

need_packages() {
  (($#)) || return 0
  [[ -z $why_conda ]] || fail "this command needs Debian 12's packages ($*), but $why_conda." \
    "docs/building.md lists the commands that work without them."
  if ! command -v apt-get > /dev/null; then
    [[ -n ${BAILIFF_PACKAGES_INSTALLED:-} ]] && return
    fail "this is not Debian. Install its equivalents of these, then set BAILIFF_PACKAGES_INSTALLED=1:" "$@"
  fi
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  echo "dev: installing ${missing[*]}" >&2
  if ((EUID != 0)); then
    command -v sudo > /dev/null || fail "ask an administrator to install: ${missing[*]}"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2 < /dev/null
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 < /dev/null
}

# usage: from_conda NAME VERSION. Fails if there is no micromamba or no such package.
from_conda() {
  local prefix=$tools_cache/$1-$2
  [[ -x $prefix/bin/$1 ]] && return
  command -v micromamba > /dev/null || return 1
  echo "dev: installing $1 $2" >&2
  micromamba create -y -q -p "$prefix" -c conda-forge "$1=$2" >&2 < /dev/null
}

# usage: python_tools NAME=VERSION... They land in $python_bin, from conda-forge or else through pip.
python_tools() {
  local names="$*"
  local prefix=$tools_cache/python/${names//[ =]/_}
  python_bin=$prefix/bin
  [[ -x $python_bin/${1%=*} ]] && return
  echo "dev: installing $*" >&2
  if command -v micromamba > /dev/null; then
    micromamba create -y -q -p "$prefix" -c conda-forge "$@"
  else
    need_packages python3-venv
    /usr/bin/python3 -m venv "$prefix" && "$python_bin/pip" install -q "${@/=/==}"
  fi >&2 < /dev/null
}

need_node() {
  command -v npm > /dev/null && return
  if [[ -n $why_conda ]]; then
    conda_environment node nodejs=22
    PATH=$PATH:$environment/bin
  else
    need_packages nodejs npm
  fi
}

# usage: from_npm PACKAGE@VERSION... Their programs land in $npm_bin.
from_npm() {
  local names="${*##*/}"
  local prefix=$tools_cache/npm/${names// /_}
  npm_bin=$prefix/node_modules/.bin
  [[ -d $npm_bin ]] && return
  need_node
  echo "dev: installing $*" >&2
  npm install --silent --no-audit --no-fund --prefix "$prefix" "$@" >&2 < /dev/null
}

need_bazel() {
  local version on_path
  version=$(< .bazelversion)
  on_path=$(type -P bazel || true)
  if [[ -n $on_path && $("$on_path" --version 2> /dev/null) == "bazel $version"* ]]; then
    bazel_command=("$on_path")
  elif from_conda bazel "$version"; then
    # Past the package's wrapper, which splits arguments. Its helpers find their
    # libraries only from inside the prefix.
    local prefix=$tools_cache/bazel-$version
    bazel_command=("$prefix/bin/bazel-real" --server_javabase="$prefix/lib/jvm"
      --output_user_root="$prefix/share/bazel")
  else
    from_npm @bazel/bazelisk@1.26.0
    bazel_command=("$npm_bin/bazelisk")
  fi
}

bazel_settings=()
bazel() { "${bazel_command[@]}" "${bazel_settings[@]}" "$@" < /dev/null; }

# usage: need_build_tools [DEBIAN PACKAGE...]
need_build_tools() {
  if [[ -n $why_conda ]]; then
    need_packages "$@"
    need_conda_build_tools
  else
    need_packages "${build_packages[@]}" "$@"
  fi
  need_bazel
}

# The tests look on the system's PATH, not the user's: a sandbox does not show the cache.
on_system_path() { PATH=/usr/local/bin:/usr/bin:/bin command -v "$1" > /dev/null; }

name_missing_test_programs() {
  local program missing=()
  for program in curl dash git git-lfs gpg hostname make mawk node npm openssl ps python3 ssh-keygen unshare; do
    on_system_path "$program" || missing+=("$program")
  done
  ((${#missing[@]} == 0)) ||
    echo "dev: the tests that run these will fail until they are in /usr/bin or /usr/local/bin: ${missing[*]}" >&2
}

need_test_tools() {
  if [[ -n $why_conda ]]; then
    need_build_tools "$@"
    name_missing_test_programs
  else
    need_build_tools "${test_packages[@]}" "$@"
    on_system_path npm || need_packages nodejs npm
  fi
  # What tests/scripts compares the planner with, beside npm.
  from_npm pnpm@10.34.10 yarn@1.22.22 npm-run-all2@7.0.2 concurrently@9.2.5 cross-env@7.0.3
  export BAILIFF_TOOLS=${BAILIFF_TOOLS:-$npm_bin}
}

need_sanitizers() { need_test_tools clang-19 libclang-rt-19-dev; }
