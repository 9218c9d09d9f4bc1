"""usage: run_command.py WORKSPACE COMMAND"""

import sys

from bailiff import Bailiff

workspace, command = sys.argv[1:]
with (
    Bailiff(workspace=workspace, policy="builtin:read-only") as bailiff,
    bailiff.stream(command) as run,
):
    for chunk in run:
        stream = sys.stdout if chunk.stream == "STDOUT" else sys.stderr
        stream.buffer.write(chunk.data)
        stream.flush()
    result = run.result()
sys.exit(result.exit_code if result.outcome == "EXITED" else result.message)
