load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "scripts",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_policy"],
    deps = [
        "//base",
        "//policy/files",
        "//policy/rules",
        "//policy/scope",
        "//proto:plan",
        "//third_party:json",
        "//third_party:re2",
    ],
)
