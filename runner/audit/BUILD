load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "audit",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:runner_and_above"],
    deps = [
        "//base",
        "//base/json",
        "//include:runner",
        "//planner",
        "//planner/scripts",
        "//policy/environment",
        "//policy/files",
        "//policy/scope",
        "//proto:audit_log",
        "//runner/redact",
    ],
)

bailiff_test(
    name = "audit_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":audit"],
)
