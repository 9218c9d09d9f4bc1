# shellcheck shell=bash
# Each way into and out of the sandbox's network, on a kernel that was started without IPv6.
# shellcheck source=tools/dev/qemu/trial.sh
source /jobs/trial.sh

mkdir /root/ws && cd /root/ws || exit
echo served > index.html
expect '^status 1' test -e /proc/net/if_inet6
ip=10.9.8.7
busybox ifconfig lo:1 $ip
for address in 127.0.0.1:8001 127.0.0.1:8002 $ip:8003; do busybox httpd -p "$address"; done

port=9000
for level in FULL REDUCED; do
  port=$((port + 1))
  policy=/root/$level.txtpb
  echo "version: 1 default_verdict: ALLOW sandbox { minimum: $level maximum: $level require: NETWORK_CONFINED }
    network { connect_port: 8001 allow_host: '$ip:8003' listen_port: $port }" > $policy
  expect $'^served\nserved\n.*status 7' bailiff run --policy $policy -- \
    curl -s localhost:8001 $ip:8003 localhost:8002
  id=$(bailiff job start --policy $policy -- busybox httpd -f -p $port)
  expect 'status 0' bailiff job wait "$id" --port $port --timeout 30
  expect '^served' curl -s localhost:$port
  expect 'status 0' bailiff job stop "$id"
  expect 'status 0' bailiff run --policy $policy --resident $level -- busybox httpd -p $((port + 100))
  expect '^served' bailiff run --policy $policy --resident $level -- curl -s localhost:$((port + 100))
done
expect ' 0 failed.status 0' bailiff verify --only network.tcp,network.tcp6,network.udp
