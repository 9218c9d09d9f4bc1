"""The installed library finds the installed program, which supervises a detached job."""

import ctypes
import json
import sys

library = ctypes.CDLL("libbailiff.so.0")
service, reply = ctypes.c_void_p(), ctypes.c_char_p()
options = json.dumps({"workspace": sys.argv[1]}).encode()
if library.bailiff_open(options, None, None, None, ctypes.byref(service), ctypes.byref(reply)):
    sys.exit(reply.value)
request = json.dumps({"run": {"argv": ["cat", "colour"]}, "detached": True, "waitMs": 30000})
status = library.bailiff_call(service, None, b"StartJob", request.encode(), ctypes.byref(reply))
library.bailiff_close(service)
if status or json.loads(reply.value)["job"]["state"] != "SUCCEEDED":
    sys.exit(reply.value)
print("ok: a detached job from the shared library")
