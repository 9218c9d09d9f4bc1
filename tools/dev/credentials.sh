# shellcheck shell=bash disable=SC2154 # ./dev has set the variables of install.sh.
# ./dev credentials [TEST...]. Has Go, cargo, Java and a recent Node use a credential, on the loopback.

need_test_tools default-jdk-headless
build_program
clients=$tools_cache/credential-clients
[[ -x $clients/bin/cargo ]] ||
  micromamba create -y -q -p "$clients" -c conda-forge go-nocgo=1.26 nodejs=24 rust=1.95 >&2 < /dev/null ||
  fail "these clients come from conda-forge, by micromamba"
BAILIFF_CLIENTS=$clients python3 -B tests/credentials/heavy_clients.py "$@"
