#!/busybox sh
# shellcheck shell=dash
# The guest's first process. It runs the job in /job, and switches the guest off.
set -e

if [ -d /modules ]; then
  # Some are for processors that this is not.
  for module in /modules/*; do /busybox insmod "$module" || true; done
  /busybox mkdir -p /dev /new
  /busybox mount -t devtmpfs dev /dev
  /busybox mount -t ext4 -o noinit_itable /dev/vda /new
  for share in usr etc; do
    /busybox mount -t 9p -o trans=virtio,ro,cache=loose,msize=512000 $share /new/$share
  done
  /busybox cp /job /new/job
  exec /busybox switch_root /new /jobs/init.sh
fi

export PATH=/usr/bin:/usr/sbin HOME=/root
/busybox mount -t proc proc /proc
/busybox mount -t sysfs sys /sys
/busybox mount -t cgroup2 cgroup /sys/fs/cgroup
/busybox mount -t tmpfs -o mode=755 run /run
/busybox mount -t devtmpfs dev /dev
/busybox mkdir /dev/pts /dev/shm
/busybox mount -t devpts -o ptmxmode=666 pts /dev/pts
/busybox mount -t tmpfs shm /dev/shm
/busybox ln -s /proc/self/fd /dev/fd
/busybox ln -s fd/0 /dev/stdin
/busybox ln -s fd/1 /dev/stdout
/busybox ln -s fd/2 /dev/stderr
/busybox ifconfig lo up
cd /tests

echo
# Through a pipe, so that nothing takes the console for a user's terminal.
{ /usr/bin/bash -c "bash $(/busybox cat /job)" && echo "guest: passed" || echo "guest: failed"; } < /dev/null 2>&1 |
  /busybox awk '{ print; fflush() } /^guest: (passed|failed)$/ { exit }'
# As a power cut: no process is told, and only what was synced is sure to be on the disk.
/busybox poweroff -n -f
