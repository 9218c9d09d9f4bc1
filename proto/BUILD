load("//tools:defs.bzl", "bailiff_proto")

package(default_visibility = ["//visibility:public"])

[bailiff_proto(
    name = name,
    imports = [":" + other for other in imports.split(" ") if other],
) for name, imports in {
    "access": "",
    "job": "network plan request result sandbox",
    "limits": "",
    "network": "verdict",
    "packages": "",
    "plan": "access limits network verdict",
    "policy": "access limits network packages sandbox shell verdict",
    "request": "limits",
    "result": "access limits network plan sandbox verdict",
    "sandbox": "",
    "service": "access job limits plan policy request result system",
    "shell": "",
    "system": "sandbox",
    "verdict": "",
}.items()]
