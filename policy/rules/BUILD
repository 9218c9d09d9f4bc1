load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "rules",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_policy"],
    deps = [
        "//base",
        "//proto:policy",
        "//third_party:re2",
    ],
)
