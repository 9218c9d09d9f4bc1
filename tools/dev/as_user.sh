#!/usr/bin/env bash
# Bazel's --run_under: runs one test as nobody, from a copy that nobody can reach.
set -euo pipefail

copy=$(mktemp -d /var/tmp/bailiff-as-user-XXXXXX)
trap 'rm -rf "$copy"' EXIT
cp -RL . "$copy/runfiles"
mkdir "$copy/tmp"
# The tools are in root's home, and are links into the folder above their own.
tools=()
if [[ -n ${BAILIFF_TOOLS:-} ]]; then
  cp -R "$(dirname "$BAILIFF_TOOLS")" "$copy/node_modules"
  tools=(BAILIFF_TOOLS="$copy/node_modules/.bin")
fi
chown -R nobody "$copy"
cd "$copy/runfiles"
# The test cannot reach the file that tells Bazel that it knows of shards.
[[ -z ${TEST_SHARD_STATUS_FILE:-} ]] || touch "$TEST_SHARD_STATUS_FILE"
setpriv --reuid=nobody --regid=nogroup --clear-groups \
  env -i PATH=/usr/local/bin:/usr/bin:/bin HOME="$copy/tmp" TEST_TMPDIR="$copy/tmp" "${tools[@]}" \
  GTEST_TOTAL_SHARDS="${TEST_TOTAL_SHARDS:-1}" GTEST_SHARD_INDEX="${TEST_SHARD_INDEX:-0}" \
  GTEST_FILTER="${TESTBRIDGE_TEST_ONLY:-*}" "./$TEST_BINARY" "${@:2}"
