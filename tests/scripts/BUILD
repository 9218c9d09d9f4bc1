load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "scripts_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    env_inherit = ["BAILIFF_TOOLS"],
    deps = [
        "//base/words",
        "//planner",
        "//planner/scripts",
        "//services/runner",
        "//tests/support/machine",
    ],
)
