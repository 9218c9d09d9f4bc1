load("//tools:defs.bzl", "bailiff_library", "bailiff_proto", "sources")

bailiff_library(
    name = "residents",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        ":wire",
        "//base",
        "//base/fs",
        "//base/threads",
        "//base/words",
        "//include:runner",
        "//policy/environment",
        "//policy/load",
        "//policy/network",
        "//policy/scope",
        "//runner/audit",
        "//runner/contract",
        "//runner/engine",
        "//sandbox:lent_descriptor",
        "//services/jobs/live",
    ],
)

bailiff_proto(
    name = "wire",
    imports = [
        "//proto:policy",
        "//proto:resident",
        "//services/jobs/live:wire",
    ],
)
