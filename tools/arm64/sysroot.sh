# shellcheck shell=bash disable=SC2154 # ./dev has set the variables of install.sh.
# What a cross build for arm64 needs.

# shellcheck source=tools/dev/debian_root.sh
source tools/dev/debian_root.sh

# Sets arm64_flags, with which Bazel builds for arm64 into bazel-arm64-bin.
need_arm64_tools() {
  [[ $(uname -m) != aarch64 ]] || fail "this machine is arm64: ./dev build and ./dev test need no cross compiler"
  need_build_tools g++-aarch64-linux-gnu qemu-user
  local libraries=(libabsl-dev libboost1.74-dev libcli11-dev libevent-dev libgmock-dev libgtest-dev libmd-dev
    libprotobuf-dev libre2-dev libseccomp-dev libsqlite3-dev libssl-dev libvterm-dev nlohmann-json3-dev zlib1g-dev)
  # Generated code has to match its library, so a new protoc starts afresh too.
  arm64_sysroot=$tools_cache/arm64-libraries-$({ echo "${libraries[*]}" && /usr/bin/protoc --version; } | sha256sum | cut -c-12)
  unpack_debian arm64 "$arm64_sysroot" "${libraries[@]}"
  # shellcheck disable=SC2034 # For the caller.
  arm64_flags=(--config=arm64 --define=arm64_sysroot="$arm64_sysroot")
}
