# shellcheck shell=bash
# Unpacks Debian's packages of any architecture, from the machine's own mirror. Apt gets lists of
# its own for this, so that the machine's settings stay as they are.

# usage: unpack_debian [--with-dependencies] ARCHITECTURE FOLDER PACKAGE...
# Does nothing if FOLDER exists. No package's scripts are run. $debian_release picks another release.
unpack_debian() (
  local fetch=(download)
  if [[ $1 == --with-dependencies ]]; then
    fetch=(install -y --download-only --no-install-recommends)
    shift
  fi
  local architecture=$1 folder=$2 apt=$2.apt package
  shift 2
  [[ -d $folder ]] && return
  echo "dev: unpacking Debian's packages for $architecture in $folder" >&2
  rm -rf "$apt"
  mkdir -p "$apt"/{lists/partial,archives/partial,root}
  touch "$apt/status"
  local settings=(-qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture"
    -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=- -o Dir::Cache="$apt"
    -o Dir::State::Lists="$apt/lists" -o Dir::State::status="$apt/status" -o APT::Sandbox::User="$(id -un)")
  # shellcheck disable=SC2016 # These are apt's variables.
  apt-get indextargets --no-release-info --format 'deb $(REPO_URI) $(RELEASE) main' \
    'Created-By: Packages' 'Component: main' | grep -E '/debian(-security)?/ ' | sort -u > "$apt/sources.list" ||
    fail "apt knows no Debian mirror, from which to get packages for $architecture"
  [[ -z ${debian_release:-} ]] || sed -i -E "s/ [a-z]+(-[a-z]+)? main$/ $debian_release\1 main/" "$apt/sources.list"
  cd "$apt/archives" || exit
  apt-get "${settings[@]}" update >&2
  apt-get "${settings[@]}" "${fetch[@]}" "$@" >&2
  for package in *.deb; do dpkg-deb -x "$package" "$apt/root"; done
  mv "$apt/root" "$folder"
  rm -rf "$apt"
)
