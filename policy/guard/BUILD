load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "guard",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_policy"],
    deps = [
        "//base",
        "//policy/files",
        "//policy/programs",
        "//policy/scope",
        "//policy/scripts",
        "//proto:plan",
    ],
)
