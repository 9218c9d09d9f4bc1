# shellcheck shell=bash disable=SC2154 # prefix.sh and package_tree.sh have set the variables.
# What ./dev install does differently with conda-forge's libraries. They are shared, so the
# installation gets copies, and outlives the cache.

install_conda_runtime() {
  [[ $prefix != *[:,\$]* ]] || fail "a program cannot look for its libraries in a path with : , or \$ in it: $prefix"
  need_conda_libraries
  local runtime=$prefix/lib/bailiff
  (
    umask 022
    mkdir -p "$runtime"
    find "$conda_libraries/lib" -maxdepth 1 -name 'lib*.so*' ! -name 'libprotoc.*' ! -name 'libgtest*' ! -name 'libgmock*' \
      -exec cp --no-dereference --remove-destination -t "$runtime" {} +
    rm -rf "${runtime:?}/include"
    mkdir "$runtime/include"
    cp -R "$conda_libraries"/include/{absl,google,utf8_*.h} "$runtime/include"
  )
  export BAILIFF_CONDA_RUNTIME=$runtime
}

link_with_conda_runtime() {
  local libraries
  install -s "$built/cli/bailiff" "$tree/bin/bailiff"
  read -ra libraries <<< "$(< "$built/packaging/bailiff_cpp.libraries")"
  g++ -fuse-ld=mold -o "$tree/lib/$shared" "${c_library_flags[@]}" "$built/packaging/libbailiff_cpp.a" \
    -L"$BAILIFF_CONDA_RUNTIME" -Wl,-rpath,"$BAILIFF_CONDA_RUNTIME" "${libraries[@]/#/-l}"
}

# A C++ host has to use the same headers and libraries. conda-forge's linker has to be told where
# the C library's are, too.
# shellcheck disable=SC2016 # These are pkg-config's variables.
point_hosts_at_conda_runtime() {
  sed -i -e 's|^Cflags:|& -I${libdir}/bailiff/include|' \
    -e 's|^Libs:|& -L${libdir}/bailiff -Wl,-rpath,${libdir}/bailiff|' "$tree/lib/pkgconfig/bailiff-cpp.pc"
  sed -i 's|^Libs:|& -Wl,-rpath-link,${libdir}/bailiff|' "$tree/lib/pkgconfig/bailiff.pc"
  cat >> "$tree/lib/cmake/Bailiff/BailiffConfig.cmake" <<'END'

get_filename_component(_bailiff_runtime "${CMAKE_CURRENT_LIST_DIR}/../../bailiff" REALPATH)
target_include_directories(Bailiff::cpp INTERFACE "${_bailiff_runtime}/include")
target_link_directories(Bailiff::cpp INTERFACE "${_bailiff_runtime}")
target_link_options(Bailiff::cpp INTERFACE "LINKER:-rpath,${_bailiff_runtime}")
target_link_options(Bailiff::c INTERFACE "LINKER:-rpath-link,${_bailiff_runtime}")
unset(_bailiff_runtime)
END
}

make_conda_tree() {
  # First, since the build links with them and runs what it has linked.
  install_conda_runtime
  build_parts //cli:bailiff
  make_tree "$1" bazel-bin link_with_conda_runtime
  point_hosts_at_conda_runtime
}
