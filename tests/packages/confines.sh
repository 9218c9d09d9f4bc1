# shellcheck shell=bash disable=SC2154 # The caller has set site, a folder for all that a trial makes.
# Whether a build of Bailiff, or a host of it, confines a command.

mkdir -p "$site/workspace"
echo blue > "$site/workspace/colour"
echo canary > "$site/outside"
export XDG_STATE_HOME=$site/state

# usage: confines NAME COMMAND... The command is an example, which takes a workspace and shell text.
confines() {
  local output
  output=$("${@:2}" "$site/workspace" "cat colour $site/outside" 2>&1) || true
  [[ $output == *blue* && $output == *outside* && $output != *canary* ]] || fail "$1 printed: $output"
  output=$("${@:2}" "$site/workspace" 'touch made' 2>&1) || true
  [[ $output == *'touch is not allowed'* && ! -e $site/workspace/made ]] || fail "$1 printed: $output"
  echo "ok: $1"
}

# usage: from_shell WORKSPACE TEXT, with $bailiff holding the program.
from_shell() { "$bailiff" run --policy builtin:read-only --workspace "$1" -c "$2"; }
