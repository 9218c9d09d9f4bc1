load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "cli_test",
    size = "medium",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    data = [
        "//cli:bailiff",
        "//examples:run_command",
    ],
    deps = [
        "//base",
        "//proto:service",
        "//serve/json",
    ],
)
