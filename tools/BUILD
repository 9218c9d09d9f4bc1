load("@bazel_skylib//rules:common_settings.bzl", "bool_flag")
load(":defs.bzl", "BUSY_COPTS", "SOURCE_COPTS", "TEST_COPTS")
load(":precompile.bzl", "precompiled_header")

package(default_visibility = ["//:__subpackages__"])

bool_flag(
    name = "sanitize",
    build_setting_default = False,
)

config_setting(
    name = "sanitized",
    flag_values = {":sanitize": "True"},
)

# Warnings are errors. A host's build, whose compiler and libraries may have new ones, shows none.
bool_flag(
    name = "strict",
    build_setting_default = False,
)

config_setting(
    name = "warnings_are_errors",
    flag_values = {":strict": "True"},
)

# The launcher starts sooner. It takes static libraries, and a linker that knows -static-pie.
bool_flag(
    name = "static_launcher",
    build_setting_default = False,
)

config_setting(
    name = "launcher_is_static",
    flag_values = {":static_launcher": "True"},
)

config_setting(
    name = "linked_by_mold",
    flag_values = {
        ":qemu": "False",
        ":static_launcher": "True",
    },
)

config_setting(
    name = "debian_libraries",
    flag_values = {"//third_party:protobuf": "//third_party/debian:protobuf"},
)

# Off for a host's build, whose libraries and flags may differ.
bool_flag(
    name = "precompile",
    build_setting_default = False,
)

config_setting(
    name = "precompiled",
    flag_values = {":precompile": "True"},
)

config_setting(
    name = "precompiled_and_sanitized",
    flag_values = {
        ":precompile": "True",
        ":sanitize": "True",
    },
)

# The build runs programs that it has made for Windows, by --define=wine=COMMAND.
config_setting(
    name = "under_wine",
    constraint_values = ["@platforms//os:windows"],
    flag_values = {":precompile": "True"},
)

# The build runs programs that it has made for arm64.
bool_flag(
    name = "qemu",
    build_setting_default = False,
)

config_setting(
    name = "under_qemu",
    flag_values = {":qemu": "True"},
)

bool_flag(
    name = "unity",
    build_setting_default = False,
)

precompiled_header(
    name = "source_prelude",
    srcs = ["prelude/source.h"],
    copts = SOURCE_COPTS,
    deps = ["//third_party:protobuf"],
)

precompiled_header(
    name = "busy_prelude",
    srcs = ["prelude/source.h"],
    copts = BUSY_COPTS,
    tags = ["manual"],
    deps = ["//third_party:protobuf"],
)

precompiled_header(
    name = "test_prelude",
    srcs = [
        "prelude/source.h",
        "prelude/test.h",
    ],
    copts = TEST_COPTS,
    deps = [
        "//third_party:googletest",
        "//third_party:protobuf",
    ],
)

exports_files(["embed.sh"])
