# shellcheck shell=bash disable=SC2154,SC2034 # The sourced files share variables with this one.
# Makes the guest of tools/dev/qemu an arm64 machine.

# shellcheck source=tools/dev/qemu/guest.sh
source tools/dev/qemu/guest.sh
# shellcheck source=tools/arm64/userland.sh
source tools/arm64/userland.sh

# It has pages of 16 KiB and AArch32, and no pointer authentication, which is slow to emulate.
guest_machine=(qemu-system-aarch64 -machine virt -cpu neoverse-n1)
guest_console=ttyAMA0
arm64_kernel=linux-image-6.12-arm64-16k

start_guest() {
  need_guest_tools qemu-system-arm
  need_arm64_userland
  guest_userland=$arm64_userland
  unpack_kernel arm64 "$arm64_kernel" "$tools_cache/$arm64_kernel"
  new_guest "$tools_cache/$arm64_kernel"
}
