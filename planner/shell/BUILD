load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "sources")

bailiff_library(
    name = "shell",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = [
        "//agents:__pkg__",
        "//planner:__subpackages__",
    ],
    deps = [
        "//base/words",
        "//third_party:abseil",
    ],
)

bailiff_fuzzer(
    name = "shell_fuzz",
    srcs = ["shell_fuzz.cc"],
    deps = [":shell"],
)
