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
                "proxy/http_head.cc",
                "proxy/http_parser.cc",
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
    ] + select({
        "@platforms//os:linux": [
            ":http_parser",
            "//third_party:openssl",
            "//third_party:zlib",
        ],
        "@platforms//os:windows": [],
    }),
)

# Apart, so that Boost is compiled only with it.
bailiff_library(
    name = "http_parser",
    srcs = [
        "proxy/http_head.cc",
        "proxy/http_parser.cc",
    ],
    hdrs = [
        "proxy/http_head.h",
        "proxy/http_parser.h",
    ],
    target_compatible_with = ["@platforms//os:linux"],
    deps = [
        "//base",
        "//third_party:beast",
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

bailiff_fuzzer(
    name = "inspection_fuzz",
    srcs = ["inspect/inspection_fuzz.cc"],
    deps = [":net"],
)
