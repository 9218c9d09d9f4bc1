load("//tools:defs.bzl", "bailiff_test")

# These need no agent. ./dev agents runs the real ones.
bailiff_test(
    name = "agents_test",
    size = "medium",
    srcs = glob(["*.cc"]) + [
        "//tests/cli:program.cc",
        "//tests/cli:program.h",
    ],
    data = ["//cli:bailiff"],
    deps = [
        "//base",
        "//base/json",
    ],
)
