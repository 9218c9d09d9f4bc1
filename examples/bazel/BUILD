load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "run_command",
    srcs = ["run_command.cc"],
    deps = ["@bailiff//packaging:cpp"],
)

cc_binary(
    name = "run_command_c",
    srcs = ["run_command.c"],
    deps = ["@bailiff//serve/c"],
)
