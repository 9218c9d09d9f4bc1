load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "mcp_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//base/json",
        "//serve/mcp",
        "//third_party:re2",
    ],
)
