load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "serve",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:ways_in"],
    deps = [
        "//base",
        "//base/fs",
        "//base/threads",
        "//policy",
        "//policy/files",
        "//policy/load",
        "//proto:service",
        "//runner/workspace",
        "//services/files",
        "//services/jobs",
        "//services/runner",
        "//services/stages",
    ],
)

bailiff_test(
    name = "serve_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":serve"],
)
