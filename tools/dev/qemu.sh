# shellcheck shell=bash disable=SC2154 # ./dev has set the variables of install.sh.
# ./dev qemu: the sandbox's tests on Debian's own kernel, which has cgroup v2 and an old Landlock.
# The guest has no network. It sees this machine's programs, read-only, and writes only to memory.

need_test_tools qemu-system-x86 busybox-static cpio kmod
kernel_folder=$tools_cache/kernel
if [[ ! -d $kernel_folder/boot ]]; then
  package=$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ { print $2 }')
  mkdir -p "$kernel_folder"
  (cd "$kernel_folder" && apt-get download "$package" && dpkg-deb -x ./*.deb . && rm ./*.deb)
fi
release=$(basename "$kernel_folder"/lib/modules/*)
[[ -f $kernel_folder/lib/modules/$release/modules.dep ]] || /sbin/depmod -b "$kernel_folder" "$release"

bazel build --show_result=0 //tests/sandbox:sandbox_test //tests/network:network_test
guest=$(mktemp -d)
trap 'rm -rf "$guest"' EXIT
mkdir -p "$guest/root/modules"
cp /bin/busybox "$guest/root/"
cp tools/dev/qemu_init.sh "$guest/root/init"
cp -RL bazel-bin/tests/sandbox/sandbox_test.runfiles/bailiff "$guest/root/tests"
cp -L bazel-bin/tests/network/network_test "$guest/root/tests/"
/sbin/modprobe -d "$kernel_folder" -S "$release" --show-depends -a virtio_pci 9pnet_virtio 9p |
  awk '$1 == "insmod" && !seen[$2]++ { printf "%s %02d\n", $2, NR }' |
  while read -r module order; do cp "$module" "$guest/root/modules/$order.ko"; done
(cd "$guest/root" && find . | cpio --quiet -o -H newc) > "$guest/initrd"

timeout 1800 qemu-system-x86_64 -accel tcg -m 2048 -nographic -no-reboot -nic none \
  -kernel "$kernel_folder/boot/vmlinuz-$release" -initrd "$guest/initrd" \
  -append 'console=ttyS0 quiet panic=-1' \
  -virtfs local,path=/usr,mount_tag=usr,security_model=none,readonly=on,multidevs=remap \
  -virtfs local,path=/etc,mount_tag=etc,security_model=none,readonly=on,multidevs=remap \
  < /dev/null | tee "$guest/log"
grep -q '^guest: every run passed' "$guest/log"
