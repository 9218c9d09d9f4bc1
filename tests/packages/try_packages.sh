# shellcheck shell=bash disable=SC2154 # ./dev package has set dist, version and bazel_command.
# Installs each package outside the checkout, and runs a confined command through each surface.

# shellcheck source=tests/packages/c_example.sh
source tests/packages/c_example.sh
need_packages cmake curl fish make mandoc pkgconf python3 python3-venv zsh
(($(node -p 'parseInt(process.versions.node)') >= 20)) || fail "the linter and the MCP client need Node 20"

source_root=$PWD
site=$(mktemp -d /var/tmp/bailiff-packages-XXXXXX)
trap 'wait && chmod -R u+w "$site" && rm -rf "$site"' EXIT
cp -R examples "$site"
# shellcheck source=tests/packages/confines.sh
source tests/packages/confines.sh

try_manual() {
  local share=$1/share words
  mandoc -T lint -W error "$share/man/man1/bailiff.1.gz"
  [[ $(zcat "$share/man/man1/bailiff.1.gz") == *'.SS job start'*'request\-id'* ]] ||
    fail "the man page lacks a flag"
  # shellcheck disable=SC2016 # For the other shell.
  words=$(bash -c 'source "$0"; COMP_WORDS=(bailiff job start --req) COMP_CWORD=3; _bailiff; echo "${COMPREPLY[*]}"' \
    "$share/bash-completion/completions/bailiff")
  [[ $words == --request-id ]] || fail "bash completed: $words"
  # shellcheck disable=SC2016
  words=$(HOME=$site fish --no-config -c 'source $argv; complete -C "bailiff job start --req"' \
    "$share/fish/vendor_completions.d/bailiff.fish")
  [[ $words == --request-id* ]] || fail "fish completed: $words"
  zsh -n "$share/zsh/site-functions/_bailiff"
  echo "ok: the man page and the completions"
}

# Reads them from its input.
try_notices() {
  local notices wanted
  notices=$(cat)
  for wanted in $'\n'{abseil,cli11,gcc-12,glibc,libevent,libmd,libseccomp,libvterm,nlohmann-json3,openssl}= \
    $'\n'{protobuf,re2,sqlite3,zlib}= 'The OpenSSL Project' 'GNU LESSER GENERAL PUBLIC LICENSE' 'END OF TERMS AND'; do
    [[ $notices == *"$wanted"* ]] || fail "the notices lack: $wanted"
  done
}

# usage: finds_fault FAULT FILE. The check that the packages have passed must be able to fail.
finds_fault() {
  [[ $(portability_faults "$2") == *"$1"* ]] || fail "in $2, the check of portability overlooks $1"
}

try_oldest_glibc() {
  local prefix=$1 test=$site/missing_symbols_test loader
  echo '__thread int a; int b(void); int c(void) { return a + b(); }' |
    cc -shared -fPIC -ftls-model=initial-exec -o "$site/faulty.so" -x c - -Wl,-soname,a,--no-as-needed -lstdc++
  finds_fault 'the library [libstdc++' "$site/faulty.so"
  finds_fault 'the symbol b' "$site/faulty.so"
  finds_fault 'static thread-local storage' "$site/faulty.so"
  finds_fault 'the symbol version GLIBC_2.34' bazel-bin/cli/bailiff

  link_portably "$test" 'absl_time absl_time_zone absl_int128 gmock_main gmock gtest' \
    -Wl,--whole-archive bazel-bin/packaging/old_glibc/libmissing_symbols_test.a -Wl,--no-whole-archive
  loader=("$glibc/lib64/ld-$oldest_glibc.so" --library-path "$glibc/lib64:$prefix/lib")
  "$test" --gtest_brief=1
  "${loader[@]}" "$test" --gtest_brief=1
  on_oldest() { "${loader[@]}" "$prefix/bin/bailiff" "$@"; }
  bailiff=on_oldest confines "the program on glibc $oldest_glibc" from_shell
  link_c_example "$prefix" "$site/old_c"
  confines "the C library on glibc $oldest_glibc" "${loader[@]}" "$site/old_c"
}

try_tarball() {
  local prefix="$site/with space" exported
  mkdir "$prefix"
  tar -C "$prefix" --strip-components=1 -xf "$dist"/bailiff-*.tar.gz
  bailiff=$prefix/bin/bailiff confines "the tarball's program" from_shell
  exported=$(nm -D --defined-only "$prefix/lib/libbailiff.so" | awk '{ print $3 }' | sed 's/@.*//' | grep -v '^BAILIFF_' | sort)
  [[ $exported == "$(grep -o '\bbailiff_[a-z_]*(' include/bailiff/bailiff.h | tr -d '(' | sort -u)" ]] ||
    fail "libbailiff.so exports: $exported"
  cmake -S "$site/examples" -B "$site/cmake" -DCMAKE_PREFIX_PATH="$prefix" > /dev/null
  cmake --build "$site/cmake" > /dev/null
  confines "C++ from a CMake project" "$site/cmake/run_command"
  confines "C from a CMake project" "$site/cmake/run_command_c"
  confines "Python's ctypes" env LD_LIBRARY_PATH="$prefix/lib" python3 "$site/examples/through_c_abi.py"
  LD_LIBRARY_PATH=$prefix/lib python3 tests/packages/detached_job.py "$site/workspace"
  try_manual "$prefix"
  try_notices < "$prefix/share/doc/bailiff/NOTICES.txt"
  try_oldest_glibc "$prefix"
}

# Into a root of its own, so that the machine stays as it is.
try_deb() {
  local root=$site/root flags
  apt-get install --simulate "$dist"/bailiff_*.deb > /dev/null
  mkdir -p "$root/var/lib/dpkg"
  PATH=$PATH:/usr/sbin:/sbin dpkg --root="$root" --log="$root/log" --force-depends,not-root \
    --install "$dist"/bailiff_*.deb &> "$root/output" || fail "dpkg printed: $(< "$root/output")"
  [[ $(dpkg-deb -f "$dist"/bailiff_*.deb Depends) == 'libc6 (>= 2.28)' ]] || fail "the .deb depends on more than glibc 2.28"
  bailiff=$root/usr/bin/bailiff confines "the .deb's program" from_shell
  export PKG_CONFIG_PATH=$root/usr/lib/pkgconfig
  read -ra flags <<< "$(pkg-config --cflags --libs bailiff)"
  cc -std=c99 -Wall -Wextra -Werror -pedantic -o "$site/c" "$site/examples/run_command.c" "${flags[@]}"
  confines "C with pkg-config" env LD_LIBRARY_PATH="$root/usr/lib" "$site/c"
  # The object that CMake compiled, since compiling it takes longer than all the rest.
  read -ra flags <<< "$(pkg-config --libs bailiff-cpp)"
  c++ -o "$site/cpp" "$site/cmake/CMakeFiles/run_command.dir/run_command.cc.o" "${flags[@]}"
  confines "C++ with pkg-config" "$site/cpp"
}

# The client's tests import "bailiff", which here is the installed package.
try_npm_tarball() (
  cd "$site" || exit
  echo '{"type":"module","private":true}' > package.json
  npm install --offline --loglevel=error --no-audit --no-fund "$dist/bailiff-$version.tgz" > /dev/null
  bailiff=node_modules/.bin/bailiff confines "the npm package's program" from_shell
  try_notices < "node_modules/bailiff/program/linux-$(node -p process.arch)/NOTICES.txt"
  confines Node node examples/run_command.mjs
  cp -R "$source_root/clients/node/dist/test" .
  ln -s "$source_root/clients/node/node_modules/"{@modelcontextprotocol,@openai} node_modules
  node --test --test-reporter=spec test/*.test.js
)

try_wheel() (
  cd "$site" || exit
  /usr/bin/python3 -m venv venv
  venv/bin/pip install -q --no-index --disable-pip-version-check "$dist"/bailiff-*-manylinux_2_28_*.whl
  cat venv/lib/*/site-packages/bailiff-*.dist-info/NOTICES.txt | try_notices
  bailiff=venv/bin/bailiff confines "the wheel's program" from_shell
  confines Python venv/bin/python examples/run_command.py
  # As a user's type checker sees the installed package.
  "$python_bin/mypy" --strict --python-executable venv/bin/python examples/run_command.py
  timeout 300 venv/bin/python -B -W error -m unittest discover -s "$source_root/clients/python/tests"
)

lint_python() (
  cd clients/python || exit
  local files=(--config pyproject.toml --no-cache . ../../examples/run_command.py)
  "$python_bin/ruff" check "${files[@]}"
  "$python_bin/ruff" format --check "${files[@]}"
  "$python_bin/mypy" --cache-dir=/dev/null
)

try_prefix() (
  set -- "$site/prefix"
  # shellcheck source=/dev/null
  source tools/dev/prefix.sh
  bailiff=$1/bin/bailiff confines "./dev install" from_shell
)

# The Bazel example as another repository of this build, which has compiled Bailiff already.
try_bazel_example() {
  bazel build --show_result=0 @example//:all >&2
  confines "C++ from another Bazel repository" bazel-bin/external/example/run_command
  confines "C from another Bazel repository" bazel-bin/external/example/run_command_c
}

# As a build of its own, it is analysed, and three of Bailiff's targets are compiled. ./dev builds does the rest.
try_bazel_workspace() (
  cp -RL examples/bazel "$site/bazel"
  cp .bazelversion "$site/bazel"
  cd "$site/bazel" || exit
  sed -i "s|\"\.\./\.\.|\"$source_root|" WORKSPACE
  build() { bazel --batch --output_base="$site/bazel-output" build --noenable_bzlmod --spawn_strategy=local "$@" &> log; }
  { build --nobuild //... && build @bailiff//{base,proto:request,serve/mcp:descriptors}; } ||
    fail "bazel printed: $(< log)"
  echo "ok: another Bazel workspace"
)

try_bazel_workspace &
other_workspace=$!
(cd clients/node && npm run --silent lint)
python_tools ruff=0.16.9 mypy=2.3.0 types-protobuf=7.34.1.20260518
lint_python
try_tarball
try_deb
try_prefix
try_bazel_example
try_npm_tarball
try_wheel
wait "$other_workspace"
