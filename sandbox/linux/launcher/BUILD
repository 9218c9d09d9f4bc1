load("//tools:defs.bzl", "bailiff_binary")
load("//tools:embed.bzl", "embedded_file")
load("//tools:unsanitized.bzl", "unsanitized")

bailiff_binary(
    name = "program",
    srcs = glob([
        "**/*.cc",
        "**/*.h",
    ]),
    linkopts = [
        "-static-pie",
        "-Wl,--gc-sections",
        "-Wl,--strip-all",
    ],
    tags = ["manual"],
    deps = [
        "//base",
        "//base/fs",
        "//sandbox/linux/wire:shared",
    ],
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
