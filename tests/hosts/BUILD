load("//tools:defs.bzl", "bailiff_test")

# clients/node/test tries the MCP server with the official client too.
bailiff_test(
    name = "hosts_test",
    size = "small",
    srcs = glob(["*.cc"]),
    deps = [
        "//base/json",
        "//serve/c",
        "//serve/mcp",
    ],
)
