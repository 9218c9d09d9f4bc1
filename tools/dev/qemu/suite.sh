# shellcheck shell=bash
# Runs each PROGRAM[:FILTER] as root, or after the word "nobody" as that user.

as_user=()

# As systemd delegates a cgroup: the user's processes in one child, and an empty one for Bailiff.
become_nobody() {
  local delegated=/sys/fs/cgroup/user
  echo '+memory +pids' > /sys/fs/cgroup/cgroup.subtree_control
  mkdir $delegated $delegated/session $delegated/bailiff
  echo '+memory +pids' > $delegated/cgroup.subtree_control
  chown -R nobody $delegated
  echo $$ > $delegated/session/cgroup.procs
  as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups env BAILIFF_CGROUP="$delegated/bailiff")
}

[[ ! -d /tools ]] || export BAILIFF_TOOLS=/tools/node_modules/.bin
[[ ! -x cli/bailiff ]] || cli/bailiff doctor

failed=()
for word in "$@"; do
  if [[ $word == nobody ]]; then
    become_nobody
    continue
  fi
  filter='*'
  [[ $word != *:* ]] || filter=${word#*:}
  echo "guest: $word, on $(uname -rm), as $("${as_user[@]}" id -un)"
  scratch=$("${as_user[@]}" mktemp -d -p /var/tmp)
  "${as_user[@]}" env HOME="$scratch" TEST_TMPDIR="$scratch" GTEST_FILTER="$filter" "./${word%%:*}" ||
    failed+=("${word%%:*}")
done
((${#failed[@]} == 0)) || echo "guest: these failed: ${failed[*]}"
((${#failed[@]} == 0))
