load("//tools:defs.bzl", "bailiff_library", "bailiff_proto")

bailiff_proto(
    name = "record",
    imports = ["//proto:history"],
    visibility = ["//:runner_and_above"],
)

bailiff_library(
    name = "checkpoints",
    srcs = select({
        "@platforms//os:linux": glob(
            ["*.cc"],
            exclude = ["*_windows.cc"],
        ),
        "@platforms//os:windows": [
            "rebuilt_folders.cc",
            "recorder_windows.cc",
        ],
    }),
    hdrs = glob(["*.h"]),
    visibility = ["//:runner_and_above"],
    deps = [
        ":record",
        "//base",
        "//base/fs",
        "//policy/files",
        "//policy/glob",
        "//proto:history",
        "//runner/workspace",
        "//third_party:zlib",
    ],
)
