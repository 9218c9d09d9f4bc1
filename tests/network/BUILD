load("//tools:defs.bzl", "bailiff_library", "bailiff_test")

bailiff_library(
    name = "peers",
    testonly = True,
    srcs = ["peers.cc"],
    hdrs = ["peers.h"],
    visibility = [
        "//runner/ports:__pkg__",
        "//sandbox/net:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//sandbox:inside_network",
        "//sandbox/net",
        "//third_party:googletest",
    ],
)

bailiff_test(
    name = "network_test",
    srcs = glob(["*_test.cc"]) + ["network_test.h"],
    deps = [
        ":peers",
        "//policy",
        "//sandbox/net",
        "//services/jobs",
        "//services/runner",
        "//tests/support/machine",
    ],
)
