load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "c",
    srcs = sources() + glob(["**/*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//base",
        "//base/json",
        "//base/threads",
        "//include:c",
        "//proto:open_options",
        "//serve",
        "//serve/stdio",
    ],
)
