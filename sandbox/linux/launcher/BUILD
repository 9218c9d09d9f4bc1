load("//tools:defs.bzl", "bailiff_binary", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")
load("//tools:embed.bzl", "embedded_file")
load("//tools:unsanitized.bzl", "unsanitized")

bailiff_library(
    name = "parts",
    srcs = sources(exclude = ["main.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = ["//sandbox/linux/filter:__pkg__"],
    deps = [
        "//base",
        "//base/fragments",
        "//base/fs",
        "//base/net",
        "//base/words",
        "//sandbox:host_line",
        "//sandbox:lent_descriptor",
        "//sandbox:mask_count",
        "//sandbox/linux/wire:shared",
        "//sandbox/net:owners",
    ],
)

bailiff_binary(
    name = "program",
    srcs = ["main.cc"],
    linkopts = select({
        "//tools:launcher_is_static": ["-static-pie"],
        # A stored launcher is named after its id, which not every toolchain adds.
        "//conditions:default": ["-Wl,--build-id"],
    }) + [
        "-Wl,--gc-sections",
        "-Wl,--strip-all",
    ],
    tags = ["manual"],
    deps = [":parts"],
)

# Sanitizers need a dynamic program, and cannot follow a raw clone.
unsanitized(
    name = "launcher",
    program = ":program",
)

embedded_file(
    name = "image",
    src = ":launcher",
    function = "LauncherImage",
    visibility = ["//sandbox/linux:__pkg__"],
)

bailiff_test(
    name = "launcher_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [
        ":parts",
        "//tests/support/machine",
    ],
)

[bailiff_fuzzer(
    name = name,
    srcs = ["broker/%s.cc" % name],
    deps = [
        ":parts",
        "//base/temporary",
    ],
) for name in [
    "file_call_fuzz",
    "lookup_fuzz",
]]
