# shellcheck shell=bash disable=SC2154 # ./dev has set the variables of install.sh.
# ./dev pod: a real Kubernetes API server, on the loopback and with no node, judges the example's pod.

prefix=$tools_cache/kubernetes-1.34.3
if [[ ! -d $prefix ]]; then
  command -v micromamba > /dev/null || fail "this needs micromamba"
  micromamba create -y -q -p "$prefix" -c conda-forge kubernetes-{server,client}=1.34.3 etcd
fi
need_packages openssl python3

pod=$PWD/examples/ci_worker/pod.yaml
scratch=$(mktemp -d)
servers=()
trap 'kill -KILL "${servers[@]}"; rm -rf "$scratch"' EXIT
cd "$scratch" || exit
read -r store peer port < <(python3 -c 'import socket
print(*[one.getsockname()[1] for one in [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]])')
token=$(openssl rand -hex 16)
echo "$token,admin,1,system:masters" > tokens
openssl genrsa -out key 2048

"$prefix/bin/etcd" --data-dir store --listen-peer-urls "http://127.0.0.1:$peer" \
  --{listen,advertise}-client-urls="http://127.0.0.1:$store" &> log &
servers+=($!)
"$prefix/bin/kube-apiserver" --etcd-servers "http://127.0.0.1:$store" --{bind,advertise}-address=127.0.0.1 \
  --endpoint-reconciler-type none --secure-port "$port" --cert-dir . --token-auth-file tokens \
  --service-account-{key-file,signing-key-file}=key --service-account-issuer "https://127.0.0.1:$port" \
  --service-cluster-ip-range 10.0.0.0/24 &>> log &
servers+=($!)
disown -a

kubectl() {
  HOME=$scratch "$prefix/bin/kubectl" --kubeconfig /dev/null --server "https://127.0.0.1:$port" \
    --certificate-authority apiserver.crt --token "$token" "$@"
}
until kubectl get namespace default &> /dev/null; do
  ((SECONDS < 300)) || fail "the API server did not start: $(tail -5 log)"
  sleep 1
done
kubectl create serviceaccount default
kubectl label namespace default pod-security.kubernetes.io/enforce=restricted
kubectl create --validate=strict -f "$pod"

# That it can refuse, too.
refuses() { [[ $(sed "$1" "$pod" | kubectl create --validate=strict -f - 2>&1) == *"$2"* ]] || fail "it took: $1"; }
refuses 's/RuntimeDefault/Unconfined/' 'violates PodSecurity'
refuses 's/readOnlyRootFilesystem/readOnlyRoot/' 'unknown field'
echo "dev: the pod is valid, and meets the restricted standard"
