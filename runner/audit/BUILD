load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "sources")

bailiff_library(
    name = "audit",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//base/json",
        "//policy/environment",
        "//policy/files",
        "//policy/planner",
        "//policy/scope",
        "//policy/scripts",
        "//proto:audit_log",
        "//runner:callbacks",
        "//runner/redact",
    ],
)

bailiff_fuzzer(
    name = "audit_log_fuzz",
    srcs = ["audit_log_fuzz.cc"],
    deps = [":audit"],
)
