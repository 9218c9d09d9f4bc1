# shellcheck shell=bash disable=SC2154,SC2034 # The sourced files share variables with this one.
# ./dev arm64 build: cross-builds out/arm64/bailiff.
# ./dev arm64 [4k|16k] [[nobody] TARGET[=FILTER]...]: also runs the sandbox's tests, or else those named,
# on Debian's Linux 6.1 with pages of 4 KiB, or on its 6.12 with 16 KiB.

# shellcheck source=tools/arm64/sysroot.sh
source tools/arm64/sysroot.sh
# shellcheck source=tools/arm64/guest.sh
source tools/arm64/guest.sh

need_arm64_tools
bazel build --show_result=0 "${arm64_flags[@]}" //cli:bailiff >&2
install -D -m 755 bazel-arm64-bin/cli/bailiff out/arm64/bailiff
[[ ${1:-} != build ]] || exit 0

[[ ${1:-} != 4k ]] || arm64_kernel=linux-image-arm64
[[ ${1:-} != 4k && ${1:-} != 16k ]] || shift
(($#)) || set -- //sandbox/linux:all //sandbox/linux/{filter,launcher}:all //tests/{sandbox,guard,broker,network}:all
guest_bazel_flags=("${arm64_flags[@]}")
guest_bazel_bin=bazel-arm64-bin
run_suite "$@"
