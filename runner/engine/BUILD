load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "engine",
    srcs = sources() + glob(
        ["*.h"],
        exclude = [
            "engine.h",
            "host_call.h",
        ],
    ),
    hdrs = [
        "engine.h",
        "host_call.h",
    ],
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//policy/environment",
        "//policy/files",
        "//policy/guard",
        "//policy/load",
        "//policy/load:merged",
        "//policy/planner",
        "//policy/rules",
        "//policy/scope",
        "//proto:request",
        "//proto:result",
        "//proto:system",
        "//runner:callbacks",
        "//runner/audit",
        "//runner/contract",
        "//runner/ports",
        "//runner/redact",
        "//runner/stage",
        "//runner/state",
        "//runner/text",
        "//runner/workspace",
        "//sandbox",
        "//sandbox:input",
        "//sandbox:interface",
        "//sandbox:spec",
    ],
)
