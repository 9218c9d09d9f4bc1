#!/usr/bin/env bash
# Bazel's --run_under: runs one test as nobody, from a copy that nobody can reach.
set -euo pipefail

copy=$(mktemp -d /var/tmp/bailiff-as-user-XXXXXX)
trap 'rm -rf "$copy"' EXIT
cp -RL . "$copy/runfiles"
mkdir "$copy/tmp"
chown -R nobody "$copy"
cd "$copy/runfiles"
setpriv --reuid=nobody --regid=nogroup --clear-groups \
  env -i PATH=/usr/local/bin:/usr/bin:/bin HOME="$copy/tmp" TEST_TMPDIR="$copy/tmp" \
  GTEST_FILTER="${TESTBRIDGE_TEST_ONLY:-*}" "./$TEST_BINARY" "${@:2}"
