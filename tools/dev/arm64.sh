# shellcheck shell=bash disable=SC2154,SC2034 # The sourced files share variables with this one.
# ./dev arm64 build: cross-builds out/arm64/bailiff.
# ./dev arm64 [4k|16k] [[nobody] TARGET[=FILTER]...]: also runs the sandbox's tests, or else those named,
# on Debian's Linux 6.1 with pages of 4 KiB, or on its 6.12 with 16 KiB.

# shellcheck source=tools/arm64/sysroot.sh
source tools/arm64/sysroot.sh
# shellcheck source=tools/arm64/userland.sh
source tools/arm64/userland.sh
# shellcheck source=tools/dev/qemu/guest.sh
source tools/dev/qemu/guest.sh

start_guest() {
  unpack_kernel arm64 "$kernel" "$tools_cache/$kernel"
  new_guest "$tools_cache/$kernel"
}

need_arm64_tools
bazel build --show_result=0 "${arm64_flags[@]}" //cli:bailiff >&2
install -D -m 755 bazel-arm64-bin/cli/bailiff out/arm64/bailiff
[[ ${1:-} != build ]] || exit 0

kernel=linux-image-6.12-arm64-16k
[[ ${1:-} != 4k ]] || kernel=linux-image-arm64
[[ ${1:-} != 4k && ${1:-} != 16k ]] || shift
(($#)) || set -- //sandbox/linux/... //tests/{sandbox,guard,broker,network}/...

need_guest_tools qemu-system-arm
need_arm64_userland
# It has pages of 16 KiB and AArch32, and no pointer authentication, which is slow to emulate.
guest_machine=(qemu-system-aarch64 -machine virt -cpu neoverse-n1)
guest_console=ttyAMA0
guest_userland=$arm64_userland
guest_bazel_flags=("${arm64_flags[@]}")
guest_bazel_bin=bazel-arm64-bin
run_suite "$@"
