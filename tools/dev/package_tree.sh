# shellcheck shell=bash
# The files of an installation, which ./dev install and ./dev package share.

version=$(sed -n 's/.*kVersion\[\] = "\(.*\)";/\1/p' base/version.h)
shared=libbailiff.so.$version

# usage: fill_in TEMPLATE [NAME=VALUE...]. Prints it with each @NAME@ replaced.
fill_in() {
  local text setting
  text=$(< "$1")
  for setting in "VERSION=$version" "${@:2}"; do
    text=${text//"@${setting%%=*}@"/"${setting#*=}"}
  done
  printf '%s\n' "$text"
}

# The C library is never unloaded, since a callback's thread can outlive the call that gave it up.
c_library_flags=(-shared -s "-Wl,-soname,libbailiff.so.0"
  "-Wl,--version-script=packaging/libbailiff.map,--undefined=bailiff_open,--no-undefined"
  "-Wl,--gc-sections,--as-needed,-z,relro,-z,now,-z,nodelete,-z,noexecstack")

# Writes $tree's program and C library.
link_for_this_machine() {
  local libraries
  install -s "$built/cli/bailiff" "$tree/bin/bailiff"
  read -ra libraries <<< "$(< "$built/packaging/bailiff_cpp.libraries")"
  libraries=("${libraries[@]/#/-l}")
  # Against the system's shared libraries, since its static protobuf is not position-independent.
  # OpenSSL is a private copy, which costs no loading and cannot be mixed up with a host's, such as Node's.
  libraries=("${libraries[@]/%-lssl/-l:libssl.a}")
  g++ -fuse-ld=mold -o "$tree/lib/$shared" "${c_library_flags[@]}" \
    "$built/packaging/libbailiff_cpp.a" "${libraries[@]/%-lcrypto/-l:libcrypto.a}"
}

install_libraries() {
  local libraries template
  read -ra libraries <<< "$(< "$built/packaging/bailiff_cpp.libraries")"
  libraries=("${libraries[@]/#/-l}")
  install -m 644 -t "$tree/lib" "$built/packaging/libbailiff_cpp.a"
  chmod 644 "$tree/lib/$shared"
  ln -s "$shared" "$tree/lib/libbailiff.so.0"
  ln -s libbailiff.so.0 "$tree/lib/libbailiff.so"

  install -D -m 644 -t "$tree/include/bailiff" include/bailiff/*
  local messages
  # Without protobuf's own headers, each message's complains about the version.
  mapfile -t messages < <(g++ -MM -MG -nostdinc -Iinclude -Ibazel-bin/proto include/bailiff/bailiff.hpp 2> /dev/null |
    grep -o 'bazel-bin/[^ ]*')
  install -D -m 644 -t "$tree/include/bailiff/v1" "${messages[@]}"
  mkdir -p "$tree"/lib/{pkgconfig,cmake/Bailiff}
  for template in packaging/pkgconfig/*.in; do
    fill_in "$template" "LINK_FLAGS=${libraries[*]}" > "$tree/lib/pkgconfig/$(basename "$template" .in)"
  done
  for template in packaging/cmake/*.in; do
    fill_in "$template" "LINK_FLAGS=${libraries[*]}" > "$tree/lib/cmake/Bailiff/$(basename "$template" .in)"
  done
}

install_manual() {
  local share=$tree/share
  mkdir -p "$share"/{man/man1,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
  bazel-bin/cli/bailiff manual man | gzip -9n > "$share/man/man1/bailiff.1.gz"
  bazel-bin/cli/bailiff manual bash > "$share/bash-completion/completions/bailiff"
  bazel-bin/cli/bailiff manual zsh > "$share/zsh/site-functions/_bailiff"
  bazel-bin/cli/bailiff manual fish > "$share/fish/vendor_completions.d/bailiff.fish"
  install -D -m 644 -t "$share/doc/bailiff" ./*.md LICENSE
  install -D -m 644 -t "$share/doc/bailiff/docs" docs/*.*
  install -D -m 644 -t "$share/doc/bailiff/proto/bailiff/v1" proto/bailiff/v1/*.proto
  install -D -m 644 -t "$share/doc/bailiff/apparmor" packaging/apparmor/bailiff
}

# usage: build_parts TARGET... Builds for this machine, into bazel-bin.
build_parts() {
  need_build_tools
  bazel build --show_result=0 //packaging:{bailiff_cpp,cpp} "$@" >&2
}

# usage: make_tree TREE BUILT LINK. BUILT has Bazel's output, and the function LINK links from it.
# Nothing in the tree names its own place, so it can be moved.
make_tree() {
  tree=$1 built=$2
  umask 022
  rm -rf "$tree"
  mkdir -p "$tree"/{bin,lib}
  "$3"
  install_libraries
  install_manual
}
