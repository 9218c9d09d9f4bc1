load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test")

bailiff_library(
    name = "net",
    # The gateway needs a network of the sandbox's own, which Windows has not.
    srcs = select({
        "@platforms//os:linux": glob(
            ["**/*.cc"],
            exclude = [
                "**/*_fuzz.cc",
                "**/*_test.cc",
                "**/*_windows.cc",
                "owners/*",
            ],
        ),
        "@platforms//os:windows": glob(["*_windows.cc"]),
    }),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:runner_and_above"],
    deps = [
        ":owners",
        "//base",
        "//base/net",
        "//base/threads",
        "//sandbox:inside_network",
        "//third_party:libevent",
        "//third_party:re2",
    ],
)

# The launcher needs these too, and none of the rest.
bailiff_library(
    name = "owners",
    srcs = select({
        "@platforms//os:linux": glob(["owners/*_linux.cc"]),
        "@platforms//os:windows": glob(["owners/*_windows.cc"]),
    }),
    hdrs = glob(["owners/*.h"]),
    visibility = ["//sandbox/linux/launcher:__pkg__"],
    deps = [
        "//base",
        "//base/net",
    ],
)

bailiff_test(
    name = "net_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [
        ":net",
        "//tests/network:peers",
    ],
)

bailiff_fuzzer(
    name = "proxy_handshake_fuzz",
    srcs = ["proxy/proxy_handshake_fuzz.cc"],
    deps = [":net"],
)
