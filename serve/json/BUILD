load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "json",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_runner"],
    deps = [
        "//base",
        "//third_party:json",
        "//third_party:protobuf",
    ],
)
