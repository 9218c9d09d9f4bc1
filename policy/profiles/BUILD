load("//tools:defs.bzl", "bailiff_binary")
load(":profile.bzl", "builtin_profile")

package(default_visibility = ["//policy:__subpackages__"])

bailiff_binary(
    name = "compile_profile",
    srcs = ["compile_profile.cc"],
    deps = ["//policy/load"],
)

builtin_profile(
    name = "dev",
    src = "dev.txtpb",
    function = "DevProfile",
)

builtin_profile(
    name = "everyday",
    src = "everyday.txtpb",
    function = "EverydayProfile",
)

builtin_profile(
    name = "installs",
    src = "installs.txtpb",
    function = "InstallsProfile",
)

builtin_profile(
    name = "read_only",
    src = "read-only.txtpb",
    function = "ReadOnlyProfile",
)
