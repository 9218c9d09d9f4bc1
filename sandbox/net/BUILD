load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "net",
    srcs = sources(exclude = [
        "*_linux.cc",
        "*_posix.cc",
    ]) + select({
        "@platforms//os:linux": glob([
            "*_linux.cc",
            "*_posix.cc",
        ]),
    }),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//sandbox:inside_network",
        "//third_party:boost",
        "//third_party:libevent",
    ],
)
