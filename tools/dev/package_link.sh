# shellcheck shell=bash disable=SC2154 # ./dev package has set processor, sysroot, built and tree.
# Links the objects that Bazel has built, and so the code that was tested, against an old glibc.
# $sysroot holds Debian's static libraries for $processor.

# shellcheck source=tools/dev/debian_root.sh
source tools/dev/debian_root.sh
# shellcheck source=tools/dev/old_glibc.sh
source tools/dev/old_glibc.sh

# usage: source_of PACKAGE. Prints SOURCE=VERSION for Debian's package in $sysroot.
source_of() {
  if [[ $sysroot == / ]]; then
    dpkg-query -W -f '${source:Package}=${source:Version}\n' "$1:$(dpkg --print-architecture)" 2> /dev/null ||
      dpkg-query -W -f '${source:Package}=${source:Version}\n' "$1"
  else
    awk -v name="$1" '$1 == name { print $2; found = 1 } END { exit !found }' "$sysroot/sources" ||
      fail "$sysroot has no $1"
  fi
}

# Sets position_independent to an archive that goes before Debian's.
need_position_independent() {
  local recipe=$PWD/packaging/position_independent.mk sources=() package folder
  for package in libabsl-dev libprotobuf-dev libre2-dev; do sources+=("$(source_of "$package")"); done
  folder=$tools_cache/position-independent-$processor-$(cat tools/units.mk "$recipe" - <<< "${sources[*]}" |
    sha256sum | cut -c-12)
  position_independent=$folder/position_independent.a
  [[ -f $position_independent ]] && return
  echo "dev: compiling parts of ${sources[*]} for the C library" >&2
  unpack_debian_sources "$folder/src" "${sources[@]}"
  make -s -j "$(nproc)" -C "$folder" -f "$recipe" CXX="$processor-linux-gnu-g++" AR="$processor-linux-gnu-ar" \
    SYSROOT="$sysroot"
  rm -rf "$folder"/{obj,src}
}

# usage: link_portably OUTPUT LIBRARIES ARGUMENTS... LIBRARIES names Debian's, as in "ssl crypto".
link_portably() {
  local libraries faults linker=mold
  read -ra libraries <<< "$2"
  libraries=("${libraries[@]/#/-l:lib}")
  # Mold does not work around the errata of the Cortex-A53.
  [[ $processor == aarch64 ]] && linker=bfd
  need_glibc "$processor" "$oldest_glibc"
  "$processor-linux-gnu-g++" -o "$1" -s -fuse-ld="$linker" -pthread -static-libgcc -static-libstdc++ \
    --sysroot="$glibc" -B"$glibc/usr/lib64" -L"$glibc/usr/lib64" -L"$sysroot/usr/lib/$processor-linux-gnu" \
    -Wl,--gc-sections,--as-needed,-z,relro,-z,now,-z,noexecstack \
    -Wl,--whole-archive "$built/packaging/old_glibc/libmissing_symbols.a" -Wl,--no-whole-archive \
    -Wl,--start-group "${@:3}" "${libraries[@]/%/.a}" -Wl,--end-group -ldl
  faults=$(portability_faults "$1")
  [[ -z $faults ]] || fail "$1 must need only glibc $oldest_glibc, but needs:"$'\n'"$faults"
}

# Writes $tree's program and C library.
link_for_old_glibc() {
  local parts=$built/packaging
  link_portably "$tree/bin/bailiff" "$(< "$parts/program.libraries")" -pie "@$parts/program.linkopts" "$parts/libprogram.a"
  need_position_independent
  link_portably "$tree/lib/$shared" "$(< "$parts/bailiff_cpp.libraries")" "${c_library_flags[@]}" -Wl,--wrap=stderr \
    "$parts"/{libbailiff_cpp,old_glibc/liblocal_stderr}.a "$position_independent"
}
