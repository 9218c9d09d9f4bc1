# shellcheck shell=bash disable=SC2154 # The caller has set processor.

# usage: link_c_example PREFIX OUTPUT. Builds it as a machine with the oldest glibc would.
link_c_example() {
  need_glibc "$processor" "$oldest_glibc"
  "$processor-linux-gnu-gcc" --sysroot="$glibc" -B"$glibc/usr/lib64" -L"$glibc/usr/lib64" \
    -Wl,-rpath-link,"$glibc/lib64:$glibc/lib" -I"$1/include" -o "$2" examples/run_command.c -L"$1/lib" -lbailiff
}
