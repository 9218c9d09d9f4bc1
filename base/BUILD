load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "base",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    linkopts = select({
        # See detach_windows.cc.
        "@platforms//os:windows": ["-Wl,--wrap=pthread_detach"],
        "//conditions:default": [],
    }),
    visibility = ["//:__subpackages__"],
    deps = [
        "//include:host",
        "//third_party:abseil",
        "//third_party:libmd",
    ],
)

bailiff_test(
    name = "base_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [":base"],
)
