# shellcheck shell=bash
# Two homes have live jobs and a resident. One's processes get SIGTERM, as in a shutdown, and the
# other's lose their power. The next boot looks at both.
# shellcheck source=tools/dev/qemu/trial.sh
source /jobs/trial.sh

enter() {
  export HOME=/root/$1
  mkdir -p "$HOME/ws" && cd "$HOME/ws" || exit
}

start_server() {
  bailiff job start --policy /root/policy.txtpb --request-id "$1" \
    -c 'echo once >> starts; echo changed > file; sync starts file; echo up; exec busybox httpd -f -p 8000'
}

start_work() {
  enter "$1"
  echo original > file
  sync
  expect '^done.status 0' bailiff job logs --follow "$(bailiff job start --label finished -- echo 'done')"
  expect 'status 0' bailiff run --resident r -c 'export A=kept; sleep 1000 &'
  expect 'status 0' bailiff job start --pty --label terminal -- cat
  expect 'status 0' bailiff job wait "$(start_server server)" --port 8000 --timeout 30
}

id_of() { bailiff job list 2> /dev/null | awk -v label="$1" '$2 == label { print $1 }'; }

if [[ $1 == before ]]; then
  echo 'version: 1 extends: "builtin:everyday" network { listen_port: 8000 }' > /root/policy.txtpb
  session=/sys/fs/cgroup/session
  mkdir $session
  (echo $BASHPID > $session/cgroup.procs && start_work shutdown && exit $failures) || failures=1
  xargs kill -TERM < $session/cgroup.procs 2> /dev/null
  expect 'status 0' timeout 30 sh -c "until grep -q 'populated 0' $session/cgroup.events; do sleep 0.1; done"
  start_work power
  exit
fi

for ending in shutdown power; do
  enter $ending
  bailiff job list
  lost='UNKNOWN_OUTCOME'
  [[ $ending == power ]] || lost='STOPPED|FAILED'
  expect 'SUCCEEDED' bailiff job get "$(id_of finished)"
  expect '^done.status 0' bailiff job logs "$(id_of finished)"
  expect "$lost" bailiff job get "$(id_of terminal)"
  # The same request finds its job, and starts nothing.
  expect "$lost" bailiff job get "$(start_server server 2> /dev/null)"
  expect '^once.status 0' cat starts
  # A checkpoint is not flushed, so it may go with the power. It must not come back torn.
  bailiff undo
  [[ $ending == power ]] && kept='original|changed' || kept=original
  expect "^($kept).status 0" cat file
  expect 'status 1' bailiff run --resident r -- printenv A
  id=$(start_server again)
  expect 'status 0' bailiff job wait "$id" --port 8000 --timeout 30
  expect 'status 0' bailiff job stop "$id"
done
