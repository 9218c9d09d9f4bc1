load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "audit",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//policy/environment",
        "//policy/files",
        "//policy/planner",
        "//policy/scope",
        "//proto:audit_log",
        "//runner:callbacks",
        "//runner/redact",
        "//serve/json",
    ],
)
