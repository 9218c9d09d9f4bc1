load("//tools:defs.bzl", "bailiff_library", "bailiff_proto")

bailiff_proto(
    name = "manifest",
    imports = ["//proto:stage"],
)

bailiff_library(
    name = "stage",
    srcs = select({
        "@platforms//os:linux": glob(
            ["*.cc"],
            exclude = ["*_windows.cc"],
        ),
        "@platforms//os:windows": ["keeper_windows.cc"],
    }),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        ":manifest",
        "//base",
        "//policy/files",
        "//proto:result",
        "//proto:stage",
        "//runner/files/disk",
        "//runner/redact",
        "//runner/workspace",
    ],
)
