# shellcheck shell=bash
# The files of an installation, which ./dev install and ./dev package share.

version=$(sed -n 's/.*kVersion\[\] = "\(.*\)";/\1/p' base/version.h)

# usage: fill_in TEMPLATE [NAME=VALUE...]. Prints it with each @NAME@ replaced.
fill_in() {
  local text setting
  text=$(< "$1")
  for setting in "VERSION=$version" "${@:2}"; do
    text=${text//"@${setting%%=*}@"/"${setting#*=}"}
  done
  printf '%s\n' "$text"
}

install_libraries() {
  local libraries template shared=libbailiff.so.$version
  read -ra libraries <<< "$(< bazel-bin/packaging/bailiff_cpp.libraries)"
  libraries=("${libraries[@]/#/-l}")
  install -D -m 644 -t "$tree/lib" bazel-bin/packaging/libbailiff_cpp.a
  # Against the system's shared libraries, since its static protobuf is not position-independent.
  # OpenSSL is a private copy, which costs no loading and cannot be mixed up with a host's, such as Node's.
  local own=("${libraries[@]/%-lssl/-l:libssl.a}")
  # It is never unloaded, since a callback's thread can outlive the call that gave it up.
  g++ -shared -s -fuse-ld=mold -o "$tree/lib/$shared" -Wl,-soname,libbailiff.so.0 \
    -Wl,--version-script=packaging/libbailiff.map,--undefined=bailiff_open,--no-undefined \
    -Wl,--gc-sections,--as-needed,-z,relro,-z,now,-z,nodelete,-z,noexecstack \
    "$tree/lib/libbailiff_cpp.a" "${own[@]/%-lcrypto/-l:libcrypto.a}"
  chmod 644 "$tree/lib/$shared"
  ln -s "$shared" "$tree/lib/libbailiff.so.0"
  ln -s libbailiff.so.0 "$tree/lib/libbailiff.so"

  install -D -m 644 -t "$tree/include/bailiff" include/bailiff/*
  local messages
  mapfile -t messages < <(g++ -MM -MG -nostdinc -Iinclude -Ibazel-bin/proto include/bailiff/bailiff.hpp |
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
  "$tree/bin/bailiff" manual man | gzip -9n > "$share/man/man1/bailiff.1.gz"
  "$tree/bin/bailiff" manual bash > "$share/bash-completion/completions/bailiff"
  "$tree/bin/bailiff" manual zsh > "$share/zsh/site-functions/_bailiff"
  "$tree/bin/bailiff" manual fish > "$share/fish/vendor_completions.d/bailiff.fish"
  install -D -m 644 -t "$share/doc/bailiff" ./*.md LICENSE
  install -D -m 644 -t "$share/doc/bailiff/docs" docs/*.*
  install -D -m 644 -t "$share/doc/bailiff/proto/bailiff/v1" proto/bailiff/v1/*.proto
  install -D -m 644 -t "$share/doc/bailiff/apparmor" packaging/apparmor/bailiff
}

# Leaves them in $tree. Nothing there names its own place, so it can be moved.
build_tree() {
  tree=$PWD/out/tree
  need_build_tools
  bazel build --show_result=0 //cli:bailiff //packaging:{bailiff_cpp,cpp} >&2
  umask 022
  rm -rf "$tree"
  install -D -s bazel-bin/cli/bailiff "$tree/bin/bailiff"
  install_libraries
  install_manual
}
