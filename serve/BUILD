load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "serve",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_runner"],
    deps = [
        "//base",
        "//policy",
        "//policy/files",
        "//proto:service",
        "//runner",
        "//runner/files",
        "//runner/jobs",
        "//runner/stage",
        "//runner/workspace",
    ],
)

bailiff_test(
    name = "serve_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [":serve"],
)
