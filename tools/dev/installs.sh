# shellcheck shell=bash disable=SC2154 # ./dev has set the variables of install.sh.
# ./dev installs [TEST...]. Has each real package tool install from a registry on the loopback.

need_test_tools default-jdk-headless iproute2 maven
build_program
from_npm @yarnpkg/cli-dist@4.19.0
tools=$tools_cache/package-tools
[[ -x $tools/bin/gradle ]] ||
  micromamba create -y -q -p "$tools" -c conda-forge uv=0.12.21 go-nocgo=1.26 rust=1.95 gradle=9.3.1 >&2 < /dev/null ||
  fail "these tools come from conda-forge, by micromamba"

# In a network of nothing but loopback.
BAILIFF_YARN_4=$npm_bin BAILIFF_CONDA=$tools/bin PYTHONPATH=tests/credentials \
  unshare --user --map-current-user --keep-caps --net \
  sh -c 'ip link set lo up && ip address add 10.0.0.3/32 dev lo &&
    exec python3 -B tests/installs/real_tools.py "$@"' sh "$@"
