# shellcheck shell=bash disable=SC2154 # ./dev has set the variables of install.sh.
# ./dev builds [module|workspace|clone]...: builds Bailiff as others do, outside the checkout, and
# runs a confined command with each result. The builds are kept, so a second run is quick.

for kind; do
  [[ $kind =~ ^(module|workspace|clone)$ ]] || fail "usage: ./dev builds [module|workspace|clone]..."
done
(($#)) || set -- module workspace clone

source_root=$PWD
kept=$tools_cache/builds
site=$(mktemp -d /var/tmp/bailiff-builds-XXXXXX)
trap 'chmod -R u+w "$site" && rm -rf "$site"' EXIT
# shellcheck source=tests/packages/confines.sh
source tests/packages/confines.sh
# shellcheck source=tests/builds/stand_in_modules.sh
source tests/builds/stand_in_modules.sh

copy_example() {
  rm -rf "$1"
  mkdir -p "$kept"
  cp -RL examples/bazel "$1"
  cp .bazelversion "$1"
  sed -i "s|\"\.\./\.\.|\"$source_root|" "$1"/{MODULE.bazel,WORKSPACE}
}

# usage: try_example NAME FOLDER FLAG... With warnings that Bailiff's own build would not survive.
try_example() (
  cd "$2" || exit
  bazel --max_idle_secs=60 build --keep_going --show_result=0 --repository_disable_download --host_compilation_mode=fastbuild \
    --copt=-Werror --per_file_copt='external/.*bailiff@-Wshadow,-Wconversion' "${@:3}" //...
  confines "C++ in $1" bazel-bin/run_command
  confines "C in $1" bazel-bin/run_command_c
)

# With Clang, and conda-forge's libraries as the host's own.
try_module() {
  local host=$kept/module name
  need_bazel
  need_conda_libraries
  conda_environment clang clangxx_impl_linux-64=23 "$conda_sysroot"
  copy_example "$host"
  echo 'bazel_dep(name = "libraries")' >> "$host/MODULE.bazel"
  {
    make_stand_in_modules "$kept/modules"
    for name in beast cli11 json libevent libmd libvterm openssl seccomp sqlite zlib; do
      echo "build --@bailiff//third_party:$name=@libraries//:$name"
    done
  } >> "$host/.bazelrc"
  try_example "a host with MODULE.bazel" "$host" --noenable_workspace --registry="file://$site" --{host_,}copt=-DNDEBUG \
    --repo_env=CC="$environment/bin/x86_64-conda-linux-gnu-clang" --repo_env=BAILIFF_CONDA_LIBRARIES="$conda_libraries" \
    --repo_env=PATH="$environment/x86_64-conda-linux-gnu/bin:/usr/bin:/bin"
}

# With Debian's GCC and libraries.
try_workspace() {
  need_build_tools bazel-rules-cc
  copy_example "$kept/workspace"
  try_example "a host with WORKSPACE" "$kept/workspace" --noenable_bzlmod
}

# The last commit, installed as docs/building.md says, with conda-forge's GCC and libraries.
try_clone() {
  local clone=$kept/clone prefix="$site/with space" flags
  [[ -d $clone ]] || git clone --quiet "file://$source_root" "$clone"
  git -C "$clone" fetch --quiet "file://$source_root" HEAD
  git -C "$clone" checkout --quiet --detach FETCH_HEAD
  BAILIFF_PACKAGES=conda "$clone/dev" install "$prefix"
  [[ $(ldd "$prefix"/{bin/bailiff,lib/libbailiff.so}) != *"$tools_cache"* ]] || fail "the installation needs the cache"
  bailiff=$prefix/bin/bailiff confines "the installed program" from_shell
  "$prefix/bin/bailiff" verify | tail -n 1

  need_conda_build_tools
  conda_environment hosts cmake make pkgconf
  PATH=$PATH:$environment/bin
  CC=gcc CXX=g++ cmake -S examples -B "$site/cmake" -DCMAKE_PREFIX_PATH="$prefix" > /dev/null
  cmake --build "$site/cmake" > /dev/null
  confines "C++ from a CMake project" "$site/cmake/run_command"
  confines "C from a CMake project" "$site/cmake/run_command_c"
  # shellcheck disable=SC2162 # The backslashes protect spaces.
  read -a flags <<< "$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkgconf --cflags --libs bailiff-cpp)"
  g++ -std=c++20 -o "$site/cpp" examples/run_command.cc "${flags[@]}"
  confines "C++ with pkg-config" "$site/cpp"
}

for kind; do ("try_$kind"); done
