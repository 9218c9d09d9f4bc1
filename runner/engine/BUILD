load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "engine",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//policy/planner",
        "//policy/scope",
        "//proto:request",
        "//proto:result",
        "//proto:system",
        "//runner:callbacks",
        "//runner/ports",
    ],
)
