load("//tools:defs.bzl", "bailiff_library")

bailiff_library(
    name = "peers",
    testonly = True,
    srcs = ["peers.cc"],
    hdrs = ["peers.h"],
    visibility = [
        "//runner/ports:__pkg__",
        "//sandbox/net:__pkg__",
    ],
    deps = [
        "//base",
        "//sandbox:inside_network",
        "//sandbox/net",
        "//third_party:googletest",
    ],
)
