load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "residents_test",
    size = "medium",
    srcs = glob([
        "*.cc",
        "*.h",
    ]) + [
        "//tests/cli:program.cc",
        "//tests/cli:program.h",
        "//tests/home:day.h",
    ],
    data = ["//cli:bailiff"],
    deps = [
        "//base",
        "//base/json",
        "//tests/network:peers",
        "//tests/support/machine",
    ],
)
