load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "supervisor",
    srcs = sources(exclude = ["*_linux.cc"]) + select({
        "@platforms//os:linux": glob(["*_linux.cc"]),
    }),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_runner"],
    deps = [
        "//base",
        "//runner/engine",
        "//runner/jobs/keeper",
    ],
)
