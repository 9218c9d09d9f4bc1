# shellcheck shell=bash disable=SC2154 # ./dev has set the variables of install.sh.
# A guest under software emulation. It has no network, and writes only to a scratch disk.
#
#   new_guest KERNEL_FOLDER; add_test_programs BAZEL_BIN PROGRAM...; boot_guest JOB [ARGS...]

# shellcheck source=tools/dev/debian_root.sh
source tools/dev/debian_root.sh

# For another architecture, set these after sourcing this file.
guest_machine=(qemu-system-x86_64)
guest_console=ttyS0
# Its usr and etc are the guest's, read-only. It has to hold busybox-static.
guest_userland=/
guest_kernel_options=()
guest_bazel_flags=()
guest_bazel_bin=bazel-bin

need_guest_tools() { need_test_tools busybox-static cpio e2fsprogs kmod xz-utils "$@"; }

# usage: unpack_kernel ARCHITECTURE METAPACKAGE FOLDER. Does nothing if FOLDER exists.
unpack_kernel() {
  [[ -d $3 ]] && return
  rm -rf "$3.all" "$3.new"
  unpack_debian --with-dependencies "$1" "$3.all" "$2"
  mkdir -p "$3.new/lib"
  mv "$3.all/boot" "$3.new/"
  mv "$(find "$3.all" -maxdepth 3 -type d -path '*/lib/modules')" "$3.new/lib/"
  /sbin/depmod -b "$3.new" "$(basename "$3.new"/lib/modules/*)"
  mv "$3.new" "$3"
  rm -r "$3.all"
}

# Until its first boot, what is put in $guest/disk goes into the guest's root.
new_guest() {
  local release module order
  release=$(basename "$1"/lib/modules/*)
  guest_kernel=$1/boot/vmlinuz-$release
  [[ -z ${guest:-} ]] || rm -rf "$guest"
  guest=$(mktemp -d -p /var/tmp)
  trap 'rm -rf "$guest"' EXIT

  mkdir -p "$guest"/initial/modules "$guest"/disk/{usr,etc,proc,sys,dev,run,root,tmp,var/tmp,tests}
  chmod 1777 "$guest"/disk/{tmp,var/tmp}
  ln -s usr/{bin,sbin,lib,lib64} "$guest/disk/"
  cp -R tools/dev/qemu "$guest/disk/jobs"
  cp tools/dev/qemu/init.sh "$guest/initial/init"
  cp "$guest_userland"/{usr/,}bin/busybox "$guest/initial/" 2> /dev/null || [[ -f $guest/initial/busybox ]]
  cp "$guest/initial/busybox" "$guest/disk/"
  # The guest cannot load a module on demand: its /usr is not this kernel's.
  /sbin/modprobe -d "$1" -S "$release" --show-depends -a virtio_pci virtio_blk 9pnet_virtio 9p \
    crc32c_generic ext4 overlay tcp_diag unix_diag |
    awk '$1 == "insmod" && !seen[$2]++ { printf "%s %02d\n", $2, NR }' |
    while read -r module order; do xz -dcf "$module" > "$guest/initial/modules/$order.ko"; done
}

# usage: add_test_programs BAZEL_BIN tests/sandbox/sandbox_test...
add_test_programs() {
  local program
  for program in "${@:2}"; do
    cp -RLu --no-preserve=ownership "$1/$program.runfiles/bailiff/." "$guest/disk/tests/"
  done
  chmod -R u+w,a+rX "$guest/disk/tests"
}

# Runs tools/dev/qemu/JOB.sh as root, and fails if that does. The disk lasts from boot to boot.
boot_guest() {
  local share shares=()
  # In a file, since the kernel's command line is short.
  printf '%q ' "/jobs/$1.sh" "${@:2}" > "$guest/initial/job"
  (cd "$guest/initial" && find . | cpio --quiet -o -H newc) > "$guest/initrd"
  [[ -f $guest/image ]] || /sbin/mke2fs -q -t ext4 -d "$guest/disk" "$guest/image" 16G > /dev/null
  for share in usr etc; do
    shares+=(-virtfs "local,path=$guest_userland/$share,mount_tag=$share,security_model=none,readonly=on,multidevs=remap")
  done
  # With -icount the guest's clock counts instructions, so a slow or busy host trips no test's
  # time limit. With norandmaps QEMU translates a program once, and not at each start.
  timeout --foreground "${BAILIFF_GUEST_SECONDS:-0}" "${guest_machine[@]}" \
    -accel tcg -icount shift=0 -m 4096 -nographic -no-reboot -nic none \
    -kernel "$guest_kernel" -initrd "$guest/initrd" "${shares[@]}" \
    -drive "file=$guest/image,format=raw,if=virtio,cache=unsafe" \
    -append "console=$guest_console quiet panic=-1 norandmaps mitigations=off ${guest_kernel_options[*]}" \
    < /dev/null | tee "$guest/log"
  grep -q '^guest: passed' "$guest/log"
}

# usage: run_suite [nobody] [TARGET[=FILTER]...], in a guest that the caller's start_guest makes.
run_suite() {
  local word program filter user=() programs=() runs=()
  [[ ${1:-} != nobody ]] || { user=(nobody) && shift; }
  for word in "${@:-//...}"; do
    filter=
    [[ $word != *=* ]] || filter=:${word#*=}
    # Less those that only another platform builds.
    for program in $(bazel query "tests(${word%%=*}) except (//tests/windows/... + attr(tags, manual, //...))"); do
      programs+=("$program")
      program=${program#//}
      runs+=("${program/://}$filter")
    done
  done
  ((${#programs[@]})) || fail "no test is named by: $*"
  bazel build --show_result=0 "${guest_bazel_flags[@]}" "${programs[@]}"
  start_guest
  add_test_programs "$guest_bazel_bin" "${runs[@]%%:*}"
  mkdir "$guest/disk/tools"
  cp -R "$(dirname "$BAILIFF_TOOLS")" "$guest/disk/tools/node_modules"
  boot_guest suite "${user[@]}" "${runs[@]}"
}
