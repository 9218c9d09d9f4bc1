# shellcheck shell=bash
# ./dev package [--check]. With --check it also lints the clients, and then installs each
# package outside the checkout and uses it.

[[ $* == '' || $* == --check ]] || fail "usage: ./dev package [--check]"
# shellcheck source=tools/dev/package_tree.sh
source tools/dev/package_tree.sh
dist=$PWD/out/dist

make_tarball() {
  local name
  name=bailiff-$version-linux-$(uname -m)
  tar -C "$tree" --sort=name --owner=0 --group=0 --numeric-owner --transform "s|^\.|$name|S" -c . |
    gzip -n > "$dist/$name.tar.gz"
}

make_deb() (
  rm -rf out/deb
  mkdir -p out/deb/{debian,root/DEBIAN}
  cp packaging/debian/triggers out/deb/root/DEBIAN
  template=$PWD/packaging/debian/control.in
  cd out/deb || exit
  cp -a "$tree" root/usr
  mv root/usr/share/zsh/{site-functions,vendor-completions}
  mv root/usr/share/doc/bailiff/{LICENSE,copyright}
  # dpkg-shlibdeps wants to be in a source package.
  touch debian/control
  depends=$(dpkg-shlibdeps -O --warnings=0 root/usr/bin/bailiff "root/usr/lib/libbailiff.so.$version")
  fill_in "$template" "DEPENDS=${depends#*=}" "ARCHITECTURE=$(dpkg --print-architecture)" \
    "SIZE=$(du -sk root/usr | cut -f1)" > root/DEBIAN/control
  (cd root && find usr -type f -print0 | sort -z | xargs -0 md5sum > DEBIAN/md5sums)
  dpkg-deb --root-owner-group -Zxz -z1 --build root "$dist" > /dev/null
)

make_npm_tarball() (
  cd clients/node || exit
  [[ $(node -p 'require("./package.json").version') == "$version" ]] ||
    fail "clients/node/package.json must have the version $version"
  [[ node_modules/.package-lock.json -nt package-lock.json ]] ||
    npm ci --loglevel=error --ignore-scripts --no-audit --no-fund >&2
  rm -rf dist program
  npm run --silent generate -- "$descriptors"
  npm run --silent build
  install -D -t "program/$(node -p 'process.platform + "-" + process.arch')" "$tree/bin/bailiff"
  cp ../../LICENSE .
  npm pack --silent --pack-destination "$dist" > /dev/null
)

# From a copy, since setuptools leaves files beside its input. Debian's Python has the packages.
make_wheel() {
  local copy=out/wheel glibc
  grep -qxF "version = \"$version\"" clients/python/pyproject.toml ||
    fail "clients/python/pyproject.toml must have the version $version"
  /usr/bin/python3 clients/python/scripts/generate.py "$descriptors" clients/python/src/bailiff
  rm -rf "$copy"
  install -D -t "$copy/src/bailiff" "$tree/bin/bailiff"
  install -m 644 -t "$copy/src/bailiff" clients/python/src/bailiff/{*.py,py.typed}
  cp LICENSE clients/python/{pyproject.toml,README.md} "$copy"
  glibc=$(objdump -T "$tree/bin/bailiff" | grep -oP 'GLIBC_\K\d+\.\d+' | sort -V | tail -n 1)
  /usr/bin/python3 -m build --wheel --no-isolation --outdir "$dist" "$copy" \
    --config-setting=--build-option="--plat-name=manylinux_${glibc/./_}_$(uname -m)" &> "$copy/log" ||
    fail "the wheel's build printed: $(< "$copy/log")"
}

need_packages dpkg-dev python3-build python3-protobuf python3-setuptools python3-wheel
need_node
build_tree
bazel build --show_result=0 //serve/mcp:service.binpb >&2
descriptors=$PWD/bazel-bin/serve/mcp/service.binpb
rm -rf "$dist"
mkdir -p "$dist"
make_tarball
make_deb
make_npm_tarball
make_wheel
ls "$dist"

if [[ $* == --check ]]; then
  # shellcheck source=tests/packages/try_packages.sh
  source tests/packages/try_packages.sh
fi
