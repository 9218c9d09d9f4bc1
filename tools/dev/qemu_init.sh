#!/busybox sh
# shellcheck shell=dash
# The first process of ./dev qemu's guest.
set -e

if [ "${1:-}" != inside ]; then
  for module in /modules/*; do /busybox insmod "$module"; done
  # Into a real mount: the kernel will not pivot away from its initial file system.
  /busybox mkdir /new
  /busybox mount -t tmpfs -o mode=755 root /new
  cd /new
  /busybox mkdir -p usr etc proc sys dev tmp var/tmp
  /busybox chmod 1777 tmp var/tmp
  for share in usr etc; do
    /busybox mount -t 9p -o trans=virtio,ro,cache=loose,msize=512000 $share $share
  done
  for link in bin sbin lib lib64; do /busybox ln -s usr/$link $link; done
  /busybox cp -R /tests /init /busybox .
  exec /busybox switch_root /new /init inside
fi

export PATH=/usr/bin:/usr/sbin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 cgroup /sys/fs/cgroup
/busybox ifconfig lo up
chmod -R a+rX /tests
cd /tests
cli/bailiff doctor

status=0
echo "guest: as root"
tests/sandbox/sandbox_test || status=1
./network_test --gtest_filter='ReducedNetwork*' || status=1

# As systemd delegates one: the user's processes in one child, and an empty one for Bailiff.
echo "guest: as nobody, with a delegated cgroup"
delegated=/sys/fs/cgroup/user
mkdir $delegated $delegated/session
echo '+memory +pids' > $delegated/cgroup.subtree_control
mkdir $delegated/bailiff
chown -R nobody $delegated
echo $$ > $delegated/session/cgroup.procs
# By its path, or the shell would use its own, which cannot change user.
BAILIFF_CGROUP=$delegated/bailiff /usr/bin/setpriv --reuid=nobody --regid=nogroup --clear-groups \
  tests/sandbox/sandbox_test --gtest_filter='Resources*:Syscalls*' || status=1

[ $status = 0 ] && echo "guest: every run passed"
/busybox poweroff -f
