# shellcheck shell=bash disable=SC2154,SC2034 # install.sh and guest.sh share variables with this file.
# ./dev qemu [6.1|6.12] [[nobody] TARGET[=FILTER]...]: the tests, or else those named, on Debian's kernel.
# ./dev qemu [6.1|6.12] apparmor|docker|no-ipv6|reboot: one trial.

# shellcheck source=tools/dev/qemu/guest.sh
source tools/dev/qemu/guest.sh

start_guest() {
  local package=linux-image-$version-amd64
  [[ $version != 6.1 ]] || package=linux-image-amd64
  unpack_kernel amd64 "$package" "$tools_cache/kernel-$version"
  new_guest "$tools_cache/kernel-$version"
}

start_trial() {
  build_program
  start_guest
  mkdir -p "$guest/disk/opt/bin"
  cp out/bailiff "$guest/disk/opt/bin/"
}

need_guest_tools qemu-system-x86
version=6.12
[[ ${1:-} != 6.1 && ${1:-} != 6.12 ]] || { version=$1 && shift; }
case ${1:-} in
  apparmor)
    [[ $version == 6.12 ]] || fail "AppArmor's rule for user namespaces needs 6.12"
    # The profile is for AppArmor 4, and Debian 12 has 3.
    debian_release=trixie unpack_debian amd64 "$tools_cache/apparmor-4" apparmor libc6 libgcc-s1 libstdc++6 libzstd1
    start_trial
    cp -R "$tools_cache/apparmor-4" "$guest/disk/opt/apparmor"
    cp packaging/apparmor/bailiff "$guest/disk/opt/profile"
    boot_guest apparmor
    ;;
  docker)
    unpack_debian amd64 "$tools_cache/docker" docker.io containerd runc apparmor libdevmapper1.02.1
    start_trial
    cp -R "$tools_cache/docker" "$guest/disk/opt/docker"
    cp -R examples/ci_worker "$guest/disk/opt/"
    boot_guest docker
    ;;
  no-ipv6)
    start_trial
    guest_kernel_options=(ipv6.disable=1)
    boot_guest no_ipv6
    ;;
  reboot)
    start_trial
    boot_guest reboot before
    boot_guest reboot after
    ;;
  *) run_suite "$@" ;;
esac
