load("//tools:defs.bzl", "bailiff_library", "bailiff_proto")

bailiff_proto(
    name = "manifest",
    imports = ["//proto:stage"],
)

bailiff_library(
    name = "stages",
    srcs = select({
        "@platforms//os:linux": glob(
            ["**/*.cc"],
            exclude = ["**/*_windows.cc"],
        ),
        "@platforms//os:windows": ["workspace_stages_windows.cc"],
    }),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        ":manifest",
        "//base",
        "//base/fs",
        "//include:runner",
        "//policy/files",
        "//proto:result",
        "//proto:stage",
        "//runner:staging",
        "//runner/redact",
        "//runner/workspace",
        "//services/diff",
    ],
)
