load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "authoring_test",
    size = "medium",
    srcs = glob(["*.cc"]) + [
        "//tests/cli:program.cc",
        "//tests/cli:program.h",
    ],
    data = ["//cli:bailiff"],
    deps = [
        "//authoring",
        "//policy/guard",
        "//runner/ports",
        "//tests/network:peers",
    ],
)
