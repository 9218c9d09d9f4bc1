"""usage: through_c_abi.py WORKSPACE COMMAND. Streams the output, through the C ABI."""

import base64
import json
import sys
from ctypes import CDLL, CFUNCTYPE, byref, c_char_p, c_size_t, c_void_p

library = CDLL("libbailiff.so.0")


def call(function, *arguments):
    """For a function whose last argument gets a reply. The GIL is released meanwhile."""
    reply = c_char_p()
    status = function(*arguments, byref(reply))
    message = json.loads(reply.value or "{}")
    library.bailiff_free(reply)
    if status != 0:
        raise RuntimeError(message.get("message", status))
    return message


# Python must keep this object alive until bailiff_close.
@CFUNCTYPE(None, c_void_p, c_char_p, c_char_p, c_size_t)
def on_notice(_context, method, message, _size):
    if method == b"OnOutput":
        chunk = json.loads(message)["chunk"]
        stream = sys.stdout if chunk["stream"] == "STDOUT" else sys.stderr
        stream.buffer.write(base64.b64decode(chunk["data"]))
        stream.flush()


service = c_void_p()
options = {"policy": "builtin:read-only", "workspace": sys.argv[1]}
call(library.bailiff_open, json.dumps(options).encode(), on_notice, None, None, byref(service))
try:
    request = {"command": sys.argv[2], "_call": {"streamOutput": True}}
    result = call(library.bailiff_call, service, b"1", b"Run", json.dumps(request).encode())
finally:
    library.bailiff_close(service)
sys.exit(result["exitCode"] if result["outcome"] == "EXITED" else result["message"])
