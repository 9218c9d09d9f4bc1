load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "guard",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_policy"],
    deps = [
        "//base",
        "//policy/files",
        "//policy/programs",
        "//policy/scope",
        "//policy/scripts",
        "//proto:plan",
    ],
)

bailiff_test(
    name = "guard_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [":guard"],
)
