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
)

precompiled_header(
    name = "busy_prelude",
    srcs = ["prelude/source.h"],
    copts = BUSY_COPTS,
    tags = ["manual"],
)

precompiled_header(
    name = "test_prelude",
    srcs = [
        "prelude/source.h",
        "prelude/test.h",
    ],
    copts = TEST_COPTS,
)

exports_files(["embed.sh"])
