load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "sources")

bailiff_library(
    name = "replay",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:authoring_and_above"],
    deps = [
        "//base",
        "//base/json",
        "//planner",
        "//planner/scripts",
        "//proto:audit_log",
        "//runner/audit",
    ],
)

bailiff_fuzzer(
    name = "audit_log_fuzz",
    srcs = ["audit_log_fuzz.cc"],
    deps = [":replay"],
)
