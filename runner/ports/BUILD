load("//tools:defs.bzl", "bailiff_library", "bailiff_proto", "bailiff_test", "sources")

bailiff_library(
    name = "ports",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:runner_and_above"],
    deps = [
        ":port_claim",
        "//base",
        "//policy/network",
        "//proto:network",
        "//proto:plan",
        "//proto:result",
        "//sandbox:inside_network",
        "//sandbox:spec",
        "//sandbox/net",
    ],
)

bailiff_proto(
    name = "port_claim",
    imports = ["//proto:network"],
    visibility = ["//:runner_and_above"],
)

bailiff_test(
    name = "ports_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [
        ":ports",
        "//tests/network:peers",
    ],
)
