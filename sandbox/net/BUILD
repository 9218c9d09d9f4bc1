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
                "proxy/http_head.cc",
                "proxy/http_parser.cc",
            ],
        ),
        "@platforms//os:windows": glob(["**/*_windows.cc"]),
    }),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:runner_and_above"],
    deps = [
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
