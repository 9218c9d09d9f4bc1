load("//tools:defs.bzl", "bailiff_library", "bailiff_proto", "sources")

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
