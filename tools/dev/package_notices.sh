# shellcheck shell=bash disable=SC2154 # ./dev package has set processor, sysroot and built.
# The notices of the libraries that the packages hold, from Debian's copyright files.

# Prints Debian's packages of the libraries that are linked, and of those that are only headers.
linked_packages() {
  local archives
  read -ra archives <<< "$(< "$built/packaging/program.libraries") $(< "$built/packaging/bailiff_cpp.libraries")"
  archives=("${archives[@]/#//usr/lib/$native-linux-gnu/lib}")
  { dpkg-query -S "${archives[@]/%/.a}" && printf '%s\n' libcli11-dev nlohmann-json3-dev; } | cut -d: -f1 | sort -u
}

# usage: compilers_source PACKAGE SOURCE. As source_of, for what comes with the compiler.
compilers_source() {
  if [[ $sysroot == / ]]; then
    source_of "$1"
  else
    dpkg-query -W -f '${Built-Using}\n' "$1-arm64-cross" | sed -E "s/.*\b($2) \(= ([^)]*)\).*/\1=\2/"
  fi
}

print_notices() {
  local packages package source files=() rule licence
  printf -v rule '%080d' 0
  local -A sources=([libc6-dev]=$(compilers_source libc6-dev glibc)
    [libstdc++-12-dev]=$(compilers_source libstdc++-12-dev gcc-12))
  packages=$(linked_packages)
  for package in $packages; do sources[$package]=$(source_of "$package"); done
  fill_in packaging/notices.in "PROCESSOR=$processor" "GLIBC=$oldest_glibc" \
    "SOURCES=$(printf '  %s\n' "${sources[@]}" | sort)"
  while read -r source package; do
    files+=("/usr/share/doc/$package/copyright")
    [[ -s ${files[-1]} ]] || fail "the packages need ${files[-1]}, which this machine lacks"
    printf '\n%s\n%s\n\n' "${rule//0/=}" "$source"
    cat "${files[-1]}"
  done < <(for package in "${!sources[@]}"; do echo "${sources[$package]} $package"; done | sort)
  # Debian's files leave out the texts that every Debian machine has.
  grep -ohE '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "${files[@]}" | sort -u | while read -r licence; do
    printf '\n%s\n%s\n\n' "${rule//0/=}" "$licence"
    cat "$licence"
  done
}
