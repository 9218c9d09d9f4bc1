load("//tools:defs.bzl", "bailiff_library")

package(default_visibility = ["//visibility:public"])

# All of it, for a host's GoogleTest suite.
bailiff_library(
    name = "testing",
    testonly = True,
    srcs = ["probes.cc"],
    hdrs = ["probes.h"],
    deps = [
        ":matchers",
        ":workspace",
        "//authoring/verify",
        "//services/runner",
        "//third_party:googletest",
    ],
)

bailiff_library(
    name = "matchers",
    testonly = True,
    srcs = ["matchers.cc"],
    hdrs = ["matchers.h"],
    deps = [
        "//base",
        "//planner",
        "//proto:result",
        "//third_party:googletest",
    ],
)

bailiff_library(
    name = "workspace",
    testonly = True,
    srcs = ["workspace.cc"],
    hdrs = ["workspace.h"],
    deps = [
        "//base",
        "//base/temporary",
        "//third_party:googletest",
    ],
)
