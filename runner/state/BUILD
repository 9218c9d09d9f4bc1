load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "state",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//policy/files",
        "//proto:result",
        "//proto:system",
        "//runner/stage",
        "//runner/workspace",
    ],
)
