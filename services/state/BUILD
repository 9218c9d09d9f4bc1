load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "state",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//policy",
        "//policy/files",
        "//proto:system",
        "//runner/private_folders",
        "//services/held",
    ],
)
