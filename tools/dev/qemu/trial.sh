# shellcheck shell=bash
# What the trials share. One goes on after a failed check, since a boot is slow, and fails at its end.

export PATH=/opt/bin:$PATH
failures=0
trap 'exit $((failures > 0))' EXIT

# usage: expect REGEX COMMAND... It sees both streams, and then a line such as "status 0".
expect() {
  local output
  output=$("${@:2}" 2>&1; echo "status $?")
  if [[ $output =~ $1 ]]; then
    echo "ok      ${*:2}"
  else
    printf 'FAILED  %s\nwanted: %s\n%s\n' "${*:2}" "$1" "$output"
    failures=$((failures + 1))
  fi
}

uname -rm
