# shellcheck shell=bash disable=SC2154,SC2034 # The sourced files share variables with this one.
# ./dev distributions [NAME...]: tries what ./dev package made in other distributions' roots. A NAME is
# a release of Debian, the version of one of conda-forge's builds of glibc, or arm64 for a guest in QEMU.

# shellcheck source=tools/dev/debian_root.sh
source tools/dev/debian_root.sh
# shellcheck source=tools/dev/old_glibc.sh
source tools/dev/old_glibc.sh
# shellcheck source=tests/packages/c_example.sh
source tests/packages/c_example.sh

# usage: copy_debian RELEASE ROOT
copy_debian() {
  local unpacked=$tools_cache/debian-$1-${debian_names[$processor]}
  debian_release=$1 unpack_debian --with-dependencies "${debian_names[$processor]}" "$unpacked" \
    base-files bash coreutils dash grep libc-bin
  cp -a "$unpacked" "$2"
}

# usage: copy_glibc VERSION ROOT. These are from RHEL's relatives. They have no shell, so static ones are added.
copy_glibc() {
  local programs=$tools_cache/static-programs-$processor name
  need_glibc "$processor" "$1"
  unpack_debian "${debian_names[$processor]}" "$programs" bash-static busybox-static
  cp -a "$glibc" "$2"
  [[ -e $2/bin ]] || ln -s usr/bin "$2/bin"
  for name in bash sh; do cp "$programs/bin/bash-static" "$2/usr/bin/$name"; done
  for name in cat grep mkdir; do cp "$programs/bin/busybox" "$2/usr/bin/$name"; done
}

# usage: make_root NAME ROOT
make_root() {
  local tarball package=$2/opt/bailiff
  tarball=$(compgen -G "out/dist/bailiff-*-linux-$processor.tar.gz") || fail "run ./dev package first"
  if [[ $1 == 2.* ]]; then copy_glibc "$@"; else copy_debian "$@"; fi
  mkdir -p "$package" "$2"/{dev,etc,proc,sys,tmp,var/tmp}
  tar -C "$package" --strip-components=1 -xf "$tarball"
  link_c_example "$package" "$package/run_command_c"
  cp tests/packages/in_root.sh "$package"
  printf 'named:x:%s:0::/home/named:/bin/sh\n' "$EUID" 0 > "$2/etc/passwd"
  printf '127.0.0.1 localhost\n127.0.0.9 named.test\n' > "$2/etc/hosts"
  printf 'passwd: files\nhosts: files\n' > "$2/etc/nsswitch.conf"
}

# Not by chroot, under which the kernel refuses user namespaces.
try_root() {
  processor=$(uname -m)
  need_packages bubblewrap gcc libc6-dev
  make_root "$1" "$site/$1"
  bwrap --clearenv --unshare-net --bind "$site/$1" / --bind /proc /proc --bind /sys /sys --dev /dev \
    /opt/bailiff/in_root.sh /opt/bailiff
}

# npm and pip run here, since the guest is slow. Pip still has to choose the wheel.
try_arm64() {
  processor=aarch64
  # shellcheck source=tools/arm64/guest.sh
  source tools/arm64/guest.sh
  need_packages g++-aarch64-linux-gnu python3-pip
  need_node
  start_guest
  local shipped=$guest/disk/packages
  mkdir "$shipped"
  make_root "$oldest_glibc" "$shipped/root"
  cp examples/run_command.{mjs,py} "$shipped"
  npm install --prefix "$shipped" --offline --loglevel=error --no-audit --no-fund "$PWD"/out/dist/bailiff-*.tgz
  /usr/bin/python3 -m pip install -q --no-index --find-links out/dist --only-binary :all: \
    --platform "manylinux_${oldest_glibc/./_}_aarch64" --target "$shipped" bailiff
  boot_guest packages
}

site=$(mktemp -d /var/tmp/bailiff-distributions-XXXXXX)
trap 'chmod -R u+w "$site" && rm -rf "$site"' EXIT
(($#)) || set -- "$oldest_glibc" 2.34 2.39 bullseye trixie sid
status=0
for name; do
  echo "== $name"
  # In the background, since `set -e` would not hold on the left of ||.
  if [[ $name == arm64 ]]; then try_arm64; else try_root "$name"; fi &
  wait $! || status=1
done
exit "$status"
