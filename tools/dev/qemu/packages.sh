# shellcheck shell=bash
# The packages that ./dev distributions has put in /packages: each client, and then the tarball in a root of its own.
set -euo pipefail
cd /packages
mkdir /var/tmp/workspace
echo blue > /var/tmp/workspace/colour
echo canary > /var/tmp/outside

for example in 'node run_command.mjs' 'python3 run_command.py'; do
  output=$($example /var/tmp/workspace 'cat colour ../outside' 2>&1) || true
  echo "$example printed: $output"
  [[ $output == *blue*outside* && $output != *canary* ]]
done

# shellcheck disable=SC2016 # For the other shell.
unshare --mount bash -ec 'mount --bind root root
  for name in dev proc sys; do mount --rbind /$name root/$name; done
  cd root && mkdir old && /busybox pivot_root . old && /old/busybox umount -l /old
  exec /opt/bailiff/in_root.sh /opt/bailiff'
