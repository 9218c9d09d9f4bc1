# shellcheck shell=bash
# Tries packaging/apparmor/bailiff. Ubuntu's restriction is a patch to its kernel, so two profiles stand
# in for it: one refuses user namespaces, and one, as Ubuntu's does, the capabilities inside them.
# shellcheck source=tools/dev/qemu/trial.sh
source /jobs/trial.sh

load() {
  local libraries=/opt/apparmor/usr/lib/x86_64-linux-gnu
  $libraries/ld-linux-x86-64.so.2 --library-path $libraries /opt/apparmor/usr/sbin/apparmor_parser \
    --config-file /dev/null --base /opt/apparmor/etc/apparmor.d --skip-cache -r "$1"
}

under() {
  (echo "exec $1" > /proc/self/attr/apparmor/exec &&
    exec setpriv --reuid=nobody --regid=nogroup --clear-groups env HOME=/var/tmp/home "${@:2}")
}

mount -t securityfs security /sys/kernel/security
mount -t tmpfs -o mode=755 bin /usr/local/bin
cp /opt/bin/bailiff /usr/local/bin/
PATH=/usr/local/bin:$PATH
install -d -o nobody /var/tmp/home /var/tmp/ws
cd /var/tmp/ws || exit

rest='/{,**} rwlkmpix, network, unix, signal, ptrace, mount, umount, pivot_root, capability setuid, capability setgid,'
cat > /tmp/restrictions << END
abi <abi/4.0>,
profile no_namespaces flags=(attach_disconnected,mediate_deleted) { $rest capability, }
profile no_capabilities flags=(attach_disconnected,mediate_deleted) { $rest userns, }
END
expect '^status 0' load /tmp/restrictions
for restriction in no_namespaces no_capabilities; do
  expect 'is REDUCED.*status 0' under $restriction bailiff run -- true
  expect 'needs the FULL level.*status 125' under $restriction bailiff run --policy builtin:dev -- true
done

expect 'status 0' load /opt/profile
# So that the first launcher starts from memory.
rm -r /var/tmp/home/.local
for restriction in no_namespaces no_capabilities; do
  expect '"level":"FULL"' under $restriction bailiff run --json -- true
done
expect '"level":"FULL"' under no_namespaces bailiff job start --json --wait 20 -- true
expect '"level":"FULL"' under no_namespaces bailiff run --json --resident r -- true
# Neither a command nor a copy elsewhere gains by it.
expect 'unshare failed.*status 1' under no_namespaces bailiff run -- unshare -U true
expect 'is REDUCED' under no_namespaces /opt/bin/bailiff run -- true
