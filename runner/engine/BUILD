load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "engine",
    srcs = sources() + glob(
        ["**/*.h"],
        exclude = [
            "engine.h",
            "host_call.h",
            "report_bell.h",
        ],
    ),
    hdrs = [
        "engine.h",
        "host_call.h",
        "report_bell.h",
    ],
    visibility = ["//:runner_and_above"],
    deps = [
        "//base",
        "//include:runner",
        "//planner",
        "//planner/scripts",
        "//policy/environment",
        "//policy/files",
        "//policy/guard",
        "//policy/load",
        "//policy/load:merged",
        "//policy/rules",
        "//policy/scope",
        "//proto:request",
        "//proto:result",
        "//proto:system",
        "//runner:staging",
        "//runner/audit",
        "//runner/checkpoints",
        "//runner/contract",
        "//runner/ports",
        "//runner/private_folders",
        "//runner/redact",
        "//runner/registries",
        "//runner/signing",
        "//runner/text",
        "//runner/workspace",
        "//sandbox",
        "//sandbox:input",
        "//sandbox:interface",
        "//sandbox:spec",
    ],
)

bailiff_test(
    name = "engine_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":engine"],
)
