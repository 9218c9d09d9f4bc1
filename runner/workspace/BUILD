load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "workspace",
    srcs = sources(exclude = ["*_linux.cc"]) + select({
        "@platforms//os:linux": glob(["*_linux.cc"]),
    }),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//policy",
        "//policy/files",
        "//proto:access",
    ],
)
