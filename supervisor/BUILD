load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "supervisor",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_runner"],
    deps = [
        "//base",
        "//runner/engine",
        "//runner/jobs/keeper",
    ],
)
