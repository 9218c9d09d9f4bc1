load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "redact",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//policy/environment",
        "//proto:redaction",
    ],
)
