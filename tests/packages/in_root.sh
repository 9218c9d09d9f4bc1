#!/bin/bash
# usage: in_root.sh FOLDER. Runs in another distribution's root, whose /etc names the home /home/named
# and the host named.test. FOLDER has the unpacked tarball, and the C example as run_command_c.
set -uo pipefail
export PATH=$1/bin:/usr/bin:/bin LD_LIBRARY_PATH=$1/lib
unset HOME

status=0
# usage: expect NAME PATTERN COMMAND...
expect() {
  local output
  output=$("${@:3}" 2>&1)
  # shellcheck disable=SC2053 # It is a pattern.
  if [[ $output == $2 && $output != *canary* ]]; then
    echo "ok: $1"
  else
    echo "FAILED: $1 printed: $output"
    status=1
  fi
}

mkdir -p /home/named/workspace && cd /home/named/workspace || exit
echo blue > colour
echo green > ../granted
echo canary > ../outside
cat > ../policy.txtpb <<'END'
version: 1
extends: "builtin:everyday"
files { read: "~/granted" }
network { allow_host: "named.test:9" }
END
# shellcheck disable=SC2016 # For the other shell.
ask_proxy='exec 3<> "/dev/tcp/127.0.0.1/${http_proxy##*:}"; printf "CONNECT named.test:9 HTTP/1.1\r\n\r\n" >&3; cat <&3'

getconf GNU_LIBC_VERSION
expect "a confined command" '*blue*outside*' bailiff run -c 'cat colour ../outside'
expect "the C library" '*blue*outside*' "$1/run_command_c" . 'cat colour ../outside'
expect "a signal's name" '*(SIGUSR2)*' bailiff run -- bash -c 'kill -USR2 $$'
expect "a job" '*SUCCEEDED*' bailiff job start --json --wait 30s -- cat colour
expect "a user's look-up" green bailiff run --policy ../policy.txtpb -- cat ../granted
expect "a name's look-up" '*127.0.0.9*' bailiff run --policy ../policy.txtpb -- bash -c "$ask_proxy"
bailiff verify > ../verified
grep -v '^pass \|^$' ../verified
# Old kernels cannot confine socket files, whatever the root.
excused=$(grep -c 'lists SOCKETS_CONFINED as missing' ../verified)
grep -q " passed, $excused failed$" ../verified || status=1
exit "$status"
