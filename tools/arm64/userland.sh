# shellcheck shell=bash disable=SC2154 # ./dev has set the variables of install.sh.
# The programs that the tests use, for a guest on arm64.

# What the packages' own scripts would have done, as far as the tests need it.
configure_userland() (
  cd "$1" || exit
  local name
  for name in bin sbin lib; do
    cp -al --remove-destination $name usr/
    rm -r $name
  done
  for name in awk:mawk cc:gcc which:which.debianutils; do ln -s "${name#*:}" "usr/bin/${name%:*}"; done
  for name in passwd group; do cp usr/share/base-passwd/$name.master etc/$name; done
  (umask 077 && echo 'root:*:::::::' > etc/shadow)
  cp usr/share/libc-bin/nsswitch.conf etc/
  printf '127.0.0.1 localhost\n::1 localhost\n' > etc/hosts
  # The guest cannot write these, and would compile Python's library at each start.
  /usr/bin/python3 -m compileall -q -s . -p / usr/lib/python3.*
)

# Sets arm64_userland.
need_arm64_userland() {
  local packages=(base-files base-passwd bash busybox-static coreutils curl dash debianutils diffutils findutils gcc
    git grep gzip hostname libc-bin libc6-dev make mawk mount netbase nodejs npm openssh-client openssl procps
    python3 sed tar util-linux bsdutils)
  arm64_userland=$tools_cache/arm64-userland-$(sha256sum < tools/arm64/userland.sh | cut -c-12)
  [[ -d $arm64_userland ]] && return
  rm -rf "$arm64_userland.new"
  unpack_debian --with-dependencies arm64 "$arm64_userland.new" "${packages[@]}"
  configure_userland "$arm64_userland.new"
  mv "$arm64_userland.new" "$arm64_userland"
}
