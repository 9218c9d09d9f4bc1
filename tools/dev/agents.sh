# shellcheck shell=bash disable=SC2154 # ./dev has set the variables of install.sh.
# ./dev agents [TEST...]. Puts each real agent behind `bailiff setup`, with a stand-in model.

need_test_tools
build_program
from_npm @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 opencode-ai@1.19.5

# With an empty environment, a network of nothing but loopback, and a process space that ends with the
# tests. The user is an ordinary one, since the agents treat root differently.
env -i PATH=/usr/local/bin:/usr/bin:/bin \
  unshare --user --map-user=1000 --map-group=1000 --keep-caps --net --pid --fork --kill-child --mount-proc \
  python3 -B tests/agents/real_agents.py "$PWD/out/bailiff" "$npm_bin" "$(command -v node)" "$@"
