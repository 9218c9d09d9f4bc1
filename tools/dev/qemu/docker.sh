# shellcheck shell=bash
# Debian's Docker Engine, with its default seccomp and AppArmor profiles. No image can be pulled, so
# the image is nearly empty, and gets this machine's /usr.
# shellcheck source=tools/dev/qemu/trial.sh
source /jobs/trial.sh

export PATH=/opt/docker/usr/bin:/opt/docker/usr/sbin:/opt/docker/sbin:$PATH
export LD_LIBRARY_PATH=/opt/docker/lib/x86_64-linux-gnu
mount -t securityfs security /sys/kernel/security
ln -s ../run /var/run
# Docker looks for AppArmor's parser in /sbin.
rm /sbin && ln -s opt/docker/sbin /sbin
mount -t tmpfs etc /etc
cp -R /opt/docker/etc/apparmor.d /etc/
mkdir /etc/apparmor && touch /etc/apparmor/parser.conf
dockerd --iptables=false --bridge=none --storage-driver=overlay2 &> /tmp/dockerd.log &
for _ in {1..300}; do
  grep -q 'API listen' /tmp/dockerd.log && break
  sleep 0.2
done

mkdir -p /tmp/image/{etc/bailiff,opt/bin,root,tmp,state,work}
ln -s usr/{bin,lib,lib64} /tmp/image/
cp /opt/bin/bailiff /tmp/image/opt/bin/
cp /opt/ci_worker/policy.txtpb /tmp/image/etc/bailiff/ci.txtpb
tar -cf /tmp/image.tar -C /tmp/image .
expect 'status 0' docker import -c 'ENV PATH=/opt/bin:/usr/bin' -c "$(grep ^ENTRYPOINT /opt/ci_worker/Dockerfile)" /tmp/image.tar worker
((failures == 0)) || tail /tmp/dockerd.log
run() { docker run --network none -v /usr:/usr:ro "$@"; }
shell() { run -w /work -e HOME=/root --entrypoint sh "${@:2}" worker -c "$1"; }

expect $'^docker-default .enforce.\nCapEff:\t00000000a80425fb.*level: REDUCED.*yes  EXEC_GUARD.*yes  CHANGES_JUDGED.* 0 failed' \
  shell 'cat /proc/self/attr/current; grep CapEff /proc/self/status; bailiff doctor; bailiff verify --only hidden,exec'
expect '"level":"FULL"' shell 'bailiff run --json -- true' \
  --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined

# The example, with its pod's settings. Kubernetes makes empty volumes that root owns and all may write.
install -d -m 777 /var/tmp/{work,state,tmp}
install -d -o 1000 /var/tmp/work/checkout
echo canary > /var/tmp/state/key
printf 'test:\n\t@echo built > out; cat out; cat /state/key\n' > /var/tmp/work/checkout/Makefile
expect $'^built\n.*Permission denied.*status 2' run --user 1000:1000 --cap-drop ALL --read-only \
  --security-opt no-new-privileges -e HOME=/state -v /var/tmp/work:/work -v /var/tmp/state:/state \
  -v /var/tmp/tmp:/tmp worker 'make test'
