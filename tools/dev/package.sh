# shellcheck shell=bash
# ./dev package [--check | PROCESSOR...]. With --check it packs only for this machine's processor,
# lints the clients, and then installs each package outside the checkout and uses it.

native=$(uname -m)
processors=("$native")
if (($# == 0)); then
  [[ $native == x86_64 ]] && processors+=(aarch64)
elif [[ $* != --check ]]; then
  mapfile -t processors < <(printf '%s\n' "${@/#arm64/aarch64}" | sort -u)
fi
for processor in "${processors[@]}"; do
  [[ $processor == aarch64 || ($processor == x86_64 && $native == x86_64) ]] ||
    fail "usage: ./dev package [--check | PROCESSOR...], of which x86_64 can pack x86_64 and arm64, and arm64 itself"
done

# shellcheck source=tools/dev/package_tree.sh
source tools/dev/package_tree.sh
# shellcheck source=tools/dev/package_link.sh
source tools/dev/package_link.sh
# shellcheck source=tools/dev/package_notices.sh
source tools/dev/package_notices.sh
# shellcheck source=tools/arm64/sysroot.sh
source tools/arm64/sysroot.sh
dist=$PWD/out/dist
work=$PWD/out/package
declare -A node_names=([x86_64]=x64 [aarch64]=arm64)

make_tarball() {
  local name=bailiff-$version-linux-$processor
  tar -C "$tree" --sort=name --owner=0 --group=0 --numeric-owner --transform "s|^\.|$name|S" -c . |
    gzip -n > "$dist/$name.tar.gz"
}

make_deb() (
  local template=$PWD/packaging/debian/control.in
  install -D -m 644 -t "$tree-deb/root/DEBIAN" packaging/debian/triggers
  cd "$tree-deb" || exit
  cp -a "$tree" root/usr
  mv root/usr/share/zsh/{site-functions,vendor-completions}
  mv root/usr/share/doc/bailiff/{LICENSE,copyright}
  fill_in "$template" "GLIBC=$oldest_glibc" "ARCHITECTURE=${debian_names[$processor]}" \
    "SIZE=$(du -sk root/usr | cut -f1)" > root/DEBIAN/control
  (cd root && find usr -type f -print0 | sort -z | xargs -0 md5sum > DEBIAN/md5sums)
  dpkg-deb --root-owner-group -Zxz -z1 --build root "$dist" > /dev/null
)

build_node_client() (
  cd clients/node || exit
  [[ $(node -p 'require("./package.json").version') == "$version" ]] ||
    fail "clients/node/package.json must have the version $version"
  [[ node_modules/.package-lock.json -nt package-lock.json ]] ||
    npm ci --loglevel=error --ignore-scripts --no-audit --no-fund >&2
  rm -rf dist program
  npm run --silent generate -- "$descriptors"
  npm run --silent build
)

# One for all processors, so that it needs neither an install script nor other packages.
make_npm_tarball() (
  cd clients/node || exit
  for name in "${processors[@]}"; do
    mkdir -p "program/linux-${node_names[$name]}"
    cp "$work/$name"/{bin/bailiff,share/doc/bailiff/NOTICES.txt} "program/linux-${node_names[$name]}"
  done
  cp ../../LICENSE .
  npm pack --silent --pack-destination "$dist" > /dev/null
)

generate_python_client() {
  grep -qxF "version = \"$version\"" clients/python/pyproject.toml ||
    fail "clients/python/pyproject.toml must have the version $version"
  /usr/bin/python3 clients/python/scripts/generate.py "$descriptors" clients/python/src/bailiff
}

# From a copy, since setuptools leaves files beside its input. Debian's Python has the packages.
make_wheel() {
  local copy=$tree-wheel
  install -D -t "$copy/src/bailiff" "$tree/bin/bailiff"
  install -m 644 -t "$copy/src/bailiff" clients/python/src/bailiff/{*.py,py.typed}
  cp LICENSE "$tree/share/doc/bailiff/NOTICES.txt" clients/python/{pyproject.toml,README.md} "$copy"
  /usr/bin/python3 -m build --wheel --no-isolation --outdir "$dist" "$copy" \
    --config-setting=--build-option="--plat-name=manylinux_${oldest_glibc/./_}_$processor" &> "$copy/log" ||
    fail "the wheel's build printed: $(< "$copy/log")"
}

# usage: in_background COMMAND..., and later finish_background, which fails if one of them did.
started=()
in_background() {
  "$@" &
  started+=($!)
}
finish_background() {
  local job failed=0
  for job in "${started[@]}"; do wait "$job" || failed=1; done
  started=()
  ((!failed)) || exit 1
}

need_packages dpkg-dev make python3-build python3-protobuf python3-setuptools python3-wheel
need_node
relinked=(//packaging:{bailiff_cpp,program} //packaging/old_glibc:{local_stderr,missing_symbols})
checked=()
if [[ $* == --check ]]; then
  need_packages libgmock-dev libgtest-dev
  checked=(//packaging/old_glibc:missing_symbols_test)
fi
build_parts //cli:bailiff //serve/mcp:service.binpb "${relinked[@]}" "${checked[@]}"
descriptors=$PWD/bazel-bin/serve/mcp/service.binpb
rm -rf "$dist" "$work"
mkdir -p "$dist"
generate_python_client
in_background build_node_client
for processor in "${processors[@]}"; do
  if [[ $processor == "$native" ]]; then
    built=bazel-bin sysroot=/
  else
    need_arm64_tools
    bazel build --show_result=0 "${arm64_flags[@]}" "${relinked[@]}" >&2
    built=bazel-arm64-bin sysroot=$arm64_sysroot
  fi
  make_tree "$work/$processor" "$built" link_for_old_glibc
  print_notices > "$tree/share/doc/bailiff/NOTICES.txt"
  in_background make_tarball
  in_background make_deb
  in_background make_wheel
done
finish_background
make_npm_tarball
ls "$dist"

if [[ $* == --check ]]; then
  # shellcheck source=tests/packages/try_packages.sh
  source tests/packages/try_packages.sh
fi
