# shellcheck shell=bash disable=SC2154 # ./dev has set the variables of install.sh.
# ./dev windows [GOOGLETEST FLAGS]: builds out/bailiff.exe and out/windows-tests, and tests under Wine.

need_build_tools googletest g++-mingw-w64-x86-64-posix lld-19 llvm-19 wine wine64 \
  dpkg-dev libz-mingw-w64-dev make perl python3-six tcl unicode-data

# shellcheck source=tools/dev/debian_root.sh
source tools/dev/debian_root.sh

build_libraries() (
  [[ -f $libraries/done ]] && return
  echo "dev: building the libraries for Windows in $libraries" >&2
  local recipe=$PWD/tools/windows/libraries.mk
  mkdir -p "$libraries" && cd "$libraries" || exit
  unpack_debian_sources "$libraries/src" abseil libmd libvterm protobuf re2 sqlite3
  make -s -j "$(nproc)" -f "$recipe"
  touch 'done'
  rm -rf obj src
)

# Generated code has to match its library, so a new protoc starts afresh too.
libraries=$tools_cache/windows-$({ cat tools/{units,windows/libraries}.mk && /usr/bin/protoc --version; } | sha256sum | cut -c-12)
build_libraries
echo "dev: the libraries were ready after $SECONDS s" >&2

# Without Mono and Gecko, which Wine would offer to download, and without a display.
in_wine=(env -u DISPLAY -u WAYLAND_DISPLAY WINEPREFIX="$tools_cache/wine" WINEDEBUG=-all LC_ALL=C.UTF-8
  'WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=')
# Started here, or Bazel would end it with the first action that used it.
mkdir -p "$tools_cache/wine"
"${in_wine[@]}" wineserver --persistent=900 || true
"${in_wine[@]}" wine wineboot > /dev/null 2>&1 < /dev/null
trap '"${in_wine[@]}" wineserver --kill || true' EXIT

bazel build --keep_going --config=windows --show_result=0 --define=windows_libraries="$libraries" \
  --define=wine="${in_wine[*]@Q} wine" //cli:bailiff //tests/windows/... >&2
bundle=out/windows-tests
rm -rf "$bundle"
mkdir -p "$bundle"
install -m 755 bazel-windows-bin/cli/bailiff.exe out/bailiff.exe
install -m 755 out/bailiff.exe bazel-windows-bin/tests/windows/{.,plumbing}/*.exe "$bundle"
sed 's/$/\r/' tools/windows/run-tests.cmd > "$bundle/run-tests.cmd"
echo "dev: the programs were ready after $SECONDS s" >&2

status=0
log=$PWD/out/windows-tests.log
: > "$log"
for program in "$bundle"/*_test.exe; do
  (cd "$bundle" && timeout 300 "${in_wine[@]}" wine "${program##*/}" "$@" >> "$log" 2>&1 < /dev/null) ||
    { status=1 && echo "${program##*/} failed" >> "$log"; }
done
tr -d '\r' < "$log" |
  awk '/^\[       OK \]/ { passed++ }
       /^\[  FAILED  \].* ms\)$/ { failed++ }
       /^\[  SKIPPED \].* ms\)$/ { skipped++ }
       !/^\[( RUN      |       OK |----------)\]|^$/ { print }
       END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }'
exit "$status"
