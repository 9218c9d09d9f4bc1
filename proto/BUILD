load("//tools:defs.bzl", "bailiff_proto")

package(default_visibility = ["//visibility:public"])

[bailiff_proto(
    name = name,
    imports = [":" + other for other in imports.split(" ") if other],
) for name, imports in {
    "access": "",
    "audit": "",
    "audit_log": "plan request result",
    "authoring": "policy request verdict",
    "contract": "",
    "files": "",
    "held": "stage",
    "redaction": "",
    "search": "files",
    "stage": "",
    "verify": "sandbox",
    "job": "access network plan request result sandbox",
    "limits": "",
    "network": "verdict",
    "open_options": "",
    "packages": "",
    "plan": "access limits network verdict",
    "policy": "access audit limits network packages redaction sandbox shell verdict",
    "request": "contract limits",
    "resident": "access network",
    "result": "access contract limits network plan sandbox stage verdict",
    "sandbox": "",
    "service": "access contract files held job limits network plan policy request resident result search stage system",
    "shell": "",
    "system": "sandbox",
    "verdict": "",
}.items()]
