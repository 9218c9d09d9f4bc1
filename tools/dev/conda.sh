# shellcheck shell=bash disable=SC2034,SC2154 # It shares variables with install.sh.
# The compiler and the libraries from conda-forge, for a machine without Debian 12's packages.

conda_sysroot=sysroot_linux-64=2.34
conda_gcc_packages=(gxx_impl_linux-64=15 "$conda_sysroot" mold=2)
conda_library_packages=(libabseil=20260526 libprotobuf=7.35.1 re2=2025.11.05 cli11=2 gmock=1.17
  libboost-headers=1.91 libevent=2.1 libmd=1 libseccomp=2.6 libsqlite=3 libvterm=0.3 nlohmann_json=3
  openssl=3 zlib=1)

# usage: conda_environment NAME PACKAGE... They land in $environment, which is named after them.
conda_environment() {
  environment=$tools_cache/$1-$(sha256sum <<< "${*:2}" | cut -c-12)
  [[ -e $environment/complete ]] && return
  command -v micromamba > /dev/null ||
    fail "$why_conda, so the compiler and the libraries come from conda-forge, which takes micromamba." \
      "Install micromamba and put it on the PATH. docs/building.md has the other choices."
  echo "dev: installing ${*:2}" >&2
  rm -rf "$environment"
  micromamba create -y -q -p "$environment" --override-channels -c conda-forge "${@:2}" >&2 < /dev/null ||
    fail "micromamba could not install ${*:2}"
  touch "$environment/complete"
}

# Sets $conda_libraries.
need_conda_libraries() {
  local glibc
  glibc=$(getconf GNU_LIBC_VERSION 2> /dev/null) || glibc="another C library"
  if [[ $(uname -sm) != "Linux x86_64" || $glibc != glibc* ]] || ! sort -CV <<< "glibc 2.34"$'\n'"$glibc"; then
    fail "$why_conda, and a build from conda-forge needs Linux on x86-64 with glibc 2.34 or later." \
      "This is $(uname -sm) with $glibc."
  fi
  conda_environment libraries "${conda_library_packages[@]}"
  conda_libraries=$environment
}

# Points Bazel, g++ and the binutils at conda-forge's.
need_conda_build_tools() {
  need_conda_libraries
  conda_environment gcc "${conda_gcc_packages[@]}"
  local target=x86_64-conda-linux-gnu specs settings=$environment/bazelrc
  # As it comes, this GCC has every program look for libraries in the compiler's own folder.
  specs=$(echo "$environment"/lib/gcc/"$target"/*/specs)
  if grep -q -e -rpath "$specs"; then sed -i 's/%{!static:-rpath [^}]*}//' "$specs"; fi
  local programs=$environment/$target/bin
  if [[ ! -e $programs/ld.mold ]]; then
    ln -sf "../../bin/$target-gcc" "$programs/gcc"
    ln -sf "../../bin/$target-g++" "$programs/g++"
    ln -sf ../../bin/mold "$programs/ld.mold"
  fi
  [[ $PATH == "$programs":* ]] || PATH=$programs:$PATH
  export BAILIFF_CONDA_LIBRARIES=$conda_libraries
  cat > "$settings.$$" <<END
build --repo_env=CC="$environment/bin/$target-gcc"
build --action_env=PATH="$programs:/bin:/usr/bin:/usr/local/bin"
build --test_env=PATH=/bin:/usr/bin:/usr/local/bin
END
  mv "$settings.$$" "$settings"
  bazel_settings=(--bazelrc=third_party/conda/bazelrc --bazelrc="$settings")
}
