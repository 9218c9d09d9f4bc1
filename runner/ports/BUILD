load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "ports",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//proto:network",
        "//proto:result",
        "//sandbox:inside_network",
    ],
)
