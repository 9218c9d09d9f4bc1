load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "store",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//runner/jobs:job_store_interface",
        "//runner/jobs/keeper",
        "//third_party:sqlite",
    ],
)
