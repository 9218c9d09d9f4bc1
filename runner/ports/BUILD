load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_proto", "bailiff_test", "sources")

bailiff_library(
    name = "ports",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        ":port_claim",
        "//base",
        "//proto:network",
        "//proto:plan",
        "//proto:result",
        "//sandbox:inside_network",
        "//sandbox/net",
    ],
)

bailiff_proto(
    name = "port_claim",
    imports = ["//proto:network"],
    visibility = ["//:above_sandbox"],
)

bailiff_test(
    name = "ports_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":ports",
        "//tests/net:peers",
    ],
)

bailiff_fuzzer(
    name = "host_name_fuzz",
    srcs = ["host_name_fuzz.cc"],
    deps = [":ports"],
)
