load("//tools:defs.bzl", "bailiff_library")

bailiff_library(
    name = "history",
    srcs = select({
        "@platforms//os:linux": glob(
            ["*.cc"],
            exclude = ["*_windows.cc"],
        ),
        "@platforms//os:windows": ["workspace_history_windows.cc"],
    }),
    hdrs = glob(["*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//base/fs",
        "//policy/files",
        "//proto:history",
        "//proto:result",
        "//runner/checkpoints",
        "//runner/private_folders",
        "//runner/redact",
        "//runner/workspace",
        "//services/diff",
    ],
)
