load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "guard",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:policy_and_above"],
    deps = [
        "//base",
        "//base/words",
        "//policy/files",
        "//policy/glob",
        "//policy/programs",
        "//policy/rules",
        "//policy/scope",
        "//proto:plan",
    ],
)

bailiff_test(
    name = "guard_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [
        ":guard",
        "//planner/scripts",
    ],
)
