load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "environment",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_policy"],
    deps = [
        "//base",
        "//policy",
        "//proto:plan",
        "//proto:request",
        "//third_party:re2",
    ],
)
