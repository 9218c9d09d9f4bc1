load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "net",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//sandbox:inside_network",
        "//third_party:boost",
        "//third_party:libevent",
    ],
)

bailiff_test(
    name = "net_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":net",
        "//tests/net:peers",
    ],
)

bailiff_fuzzer(
    name = "proxy_handshake_fuzz",
    srcs = ["proxy_handshake_fuzz.cc"],
    deps = [":net"],
)
