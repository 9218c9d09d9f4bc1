load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "runner",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = [
        "//:services_and_above",
        "//runner:__pkg__",
    ],
    deps = [
        "//base",
        "//base/threads",
        "//include:runner",
        "//planner",
        "//policy",
        "//policy/files",
        "//runner/audit",
        "//runner/contract",
        "//runner/engine",
        "//runner/text",
        "//runner/workspace",
        "//services/files",
        "//services/held",
        "//services/history",
        "//services/jobs",
        "//services/jobs/live",
        "//services/residents",
        "//services/stages",
    ],
)
