# shellcheck shell=bash
# ./dev package [--check]. With --check it also lints the Node client, and then installs each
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
  descriptors=$PWD/bazel-bin/serve/mcp/service.binpb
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

need_packages dpkg-dev
need_node
build_tree
bazel build --show_result=0 //serve/mcp:service.binpb >&2
rm -rf "$dist"
mkdir -p "$dist"
make_tarball
make_deb
make_npm_tarball
ls "$dist"

if [[ $* == --check ]]; then
  # shellcheck source=tests/packages/try_packages.sh
  source tests/packages/try_packages.sh
fi
