load("//tools:defs.bzl", "bailiff_binary", "bailiff_library", "bailiff_test", "emulator")
load("//tools:embed.bzl", "embedded_file")

package(default_visibility = ["//sandbox/linux:__pkg__"])

bailiff_library(
    name = "filter",
    srcs = ["syscall_filter.cc"],
    hdrs = glob(["**/*.h"]),
    deps = [
        "//base",
        "//sandbox/linux/wire:shared",
        "//third_party:seccomp",
    ],
)

bailiff_binary(
    name = "compile",
    srcs = ["compile_main.cc"],
    deps = [
        ":filter",
        "//base",
    ],
)

# The compiler is a source and not a tool: it has to know the target's system calls.
genrule(
    name = "default_bpf",
    srcs = [":compile"],
    outs = ["default.bpf"],
    cmd = emulator() + "$< > $@",
)

embedded_file(
    name = "default_filter",
    src = "default.bpf",
    function = "DefaultFilter",
)

bailiff_test(
    name = "filter_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [
        ":default_filter",
        ":filter",
        "//sandbox/linux/launcher:parts",
        "//third_party:re2",
    ],
)
