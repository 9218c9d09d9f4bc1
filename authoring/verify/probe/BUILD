load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools:defs.bzl", "SOURCE_COPTS", "bailiff_library", "sources")
load("//tools:embed.bzl", "embedded_file")
load("//tools:unsanitized.bzl", "unsanitized")

package(default_visibility = ["//authoring/verify:__pkg__"])

bailiff_library(
    name = "shared",
    hdrs = [
        "calls_linux.h",
        "protocol.h",
    ],
)

bailiff_library(
    name = "old_abi",
    hdrs = ["old_abi_linux.h"],
    visibility = ["//tests/sandbox/probe:__pkg__"],
)

# Static, so that it runs in any root image. The precompiled header would double its size.
cc_binary(
    name = "program",
    srcs = sources() + [
        "attempt.h",
        "changes_linux.h",
        "desktop_windows.h",
        "programs_windows.h",
        "sockets_linux.h",
    ],
    copts = SOURCE_COPTS,
    linkopts = select({
        "//tools:launcher_is_static": ["-static-pie"],
        "//conditions:default": ["-static"],
    }) + [
        "-Wl,--gc-sections",
        "-Wl,--strip-all",
    ],
    tags = ["manual"],
    deps = [
        ":old_abi",
        ":shared",
    ],
)

# A sanitizer's own system calls and reservations would be in the way.
unsanitized(
    name = "probe",
    program = ":program",
)

embedded_file(
    name = "image",
    src = ":probe",
    function = "ProbeImage",
)
