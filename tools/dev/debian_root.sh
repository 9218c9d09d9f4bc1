# shellcheck shell=bash
# Unpacks Debian's packages of any architecture or release, and their sources, from the machine's own
# mirror. Apt gets lists of its own for this, so that the machine's settings stay as they are.

# shellcheck disable=SC2034 # For the callers. Debian's name for each processor.
declare -gA debian_names=([x86_64]=amd64 [aarch64]=arm64)

# usage: own_apt FOLDER deb|deb-src ARCHITECTURE. Sets apt_get to a command that works in FOLDER.
own_apt() {
  local apt=$1 mirrors='/debian(-security)?/ '
  [[ -n ${debian_release:-} ]] && mirrors='/debian/ '
  rm -rf "$apt"
  mkdir -p "$apt"/{lists/partial,archives/partial,root}
  touch "$apt/status"
  apt_get=(apt-get -qq -o APT::Architecture="$3" -o APT::Architectures="$3"
    -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=- -o Dir::Cache="$apt"
    -o Dir::State::Lists="$apt/lists" -o Dir::State::status="$apt/status" -o APT::Sandbox::User="$(id -un)")
  apt-get indextargets --no-release-info --format "$2 \$(REPO_URI) ${debian_release:-\$(RELEASE)} main" \
    'Created-By: Packages' 'Component: main' | grep -E "$mirrors" | sort -u > "$apt/sources.list" ||
    fail "apt knows no Debian mirror"
  "${apt_get[@]}" update >&2
}

# usage: unpack_debian [--with-dependencies] ARCHITECTURE FOLDER PACKAGE...
# Does nothing if FOLDER exists. No package's scripts are run. FOLDER/sources has each one's source.
# $debian_release picks another release.
unpack_debian() (
  local fetch=(download)
  if [[ $1 == --with-dependencies ]]; then
    fetch=(install -y --download-only --no-install-recommends)
    shift
  fi
  local folder=$2 apt=$2.apt package
  [[ -d $folder ]] && return
  echo "dev: unpacking Debian's packages for $1 in $folder" >&2
  own_apt "$apt" deb "$1"
  cd "$apt/archives" || exit
  "${apt_get[@]}" "${fetch[@]}" "${@:3}" >&2
  for package in *.deb; do
    dpkg-deb -x "$package" "$apt/root"
    # shellcheck disable=SC2016 # These are dpkg's variables.
    dpkg-deb --showformat '${Package} ${source:Package}=${source:Version}\n' --show "$package" >> "$apt/root/sources"
  done
  mv "$apt/root" "$folder"
  rm -rf "$apt"
)

# usage: unpack_debian_sources FOLDER SOURCE[=VERSION]... Does nothing if FOLDER exists.
unpack_debian_sources() (
  local folder=$1 apt=$1.apt
  [[ -d $folder ]] && return
  own_apt "$apt" deb-src "$(dpkg --print-architecture)"
  cd "$apt/root" || exit
  "${apt_get[@]}" source "${@:2}" > /dev/null ||
    fail "cannot get Debian's source of ${*:2}. If the mirror has moved on, upgrade those packages."
  mv "$apt/root" "$folder"
  rm -rf "$apt"
)
