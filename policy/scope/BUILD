load("//tools:defs.bzl", "bailiff_library", "bailiff_proto", "sources")

bailiff_library(
    name = "scope",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:policy_and_above"],
    deps = [
        ":launch",
        "//base",
        "//policy",
        "//policy/environment",
        "//policy/files",
        "//policy/programs",
    ],
)

bailiff_proto(name = "launch")
