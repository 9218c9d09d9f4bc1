load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "programs",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_policy"],
    deps = [
        "//base",
        "//policy",
        "//policy/files",
        "//proto:plan",
    ],
)
