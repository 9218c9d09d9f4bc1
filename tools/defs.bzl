"""The C++ rules that every package uses, so that all get the same flags."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":unity.bzl", "unity")

def _if_sanitized(flags):
    return select({Label("//tools:sanitized"): flags, "//conditions:default": []})

_WARNINGS = ["-Wall", "-Wextra"] + select({
    Label("//tools:warnings_are_errors"): ["-Werror"],
    # This also overrules a host's -Werror. Later libraries deprecate what alone Debian's have.
    "//conditions:default": ["-w"],
}) + [
    # Designated initialisers leave fields out on purpose.
    "-Wno-missing-field-initializers",
    # GCC takes a source file in a unity build for a header. Clang has no such warning.
    "-Wno-subobject-linkage",
    "-Wno-unknown-warning-option",
]

# Debian's libraries are built without assertions, and inline code has to agree with them.
_AS_THE_LIBRARIES = select({Label("//tools:debian_libraries"): ["-DNDEBUG"], "//conditions:default": []})
_COMMON = _WARNINGS + _AS_THE_LIBRARIES + ["-D_GLIBCXX_ASSERTIONS", "-fno-semantic-interposition"]
_SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

SOURCE_COPTS = _COMMON + _if_sanitized(_SANITIZERS + ["-fsanitize=fuzzer-no-link"])

# Optimising a test takes longer than running it.
TEST_COPTS = _COMMON + ["-O0", "-U_FORTIFY_SOURCE"] + _if_sanitized(_SANITIZERS)

# The sanitized tests spend most of their time in these packages. Optimising makes the code several
# times faster, and its compilation two or three times slower, which does not pay for the rest.
_BUSY_PACKAGES = [
    "base",
    "base/fragments",
    "base/fs",
    "policy/glob",
    "runner/checkpoints",
    "runner/workspace",
    "services/history",
]
BUSY_COPTS = SOURCE_COPTS + _if_sanitized(["-O1"])

# A position-independent program would apply over a million relocations at each start.
_LINKOPTS = _if_sanitized(_SANITIZERS + ["-fsanitize-link-c++-runtime", "-no-pie"])

# With initialisers together and cold code apart, a start touches fewer pages. GNU ld does so unasked.
_START_SOONER = select({Label("//tools:linked_by_mold"): ["-Wl,-z,keep-text-section-prefix"], "//conditions:default": []})

def _compilation(name, srcs, testonly):
    busy = not testonly and native.package_name() in _BUSY_PACKAGES
    prelude = "test_prelude" if testonly else "source_prelude"
    preludes = {
        Label("//tools:precompiled"): prelude,
        Label("//tools:precompiled_and_sanitized"): "busy_prelude" if busy else prelude,
    }
    otherwise = {"//conditions:default": []}
    whole = name + "_unity"
    unity(name = whole, srcs = srcs, tags = ["manual"], testonly = testonly, visibility = ["//visibility:private"])
    return struct(
        srcs = [whole],
        copts = (TEST_COPTS if testonly else BUSY_COPTS if busy else SOURCE_COPTS) +
                select({when: ["-include", "$(BINDIR)/tools/%s.h" % it] for when, it in preludes.items()} | otherwise),
        deps = [whole + "_parts"] + select({when: [Label("//tools:" + it)] for when, it in preludes.items()} | otherwise),
    )

def bailiff_library(name, srcs = [], copts = [], implementation_deps = [], testonly = False, **kwargs):
    compilation = _compilation(name, srcs, testonly)
    cc_library(
        name = name,
        srcs = compilation.srcs if srcs else [],
        copts = compilation.copts + copts,
        implementation_deps = compilation.deps + implementation_deps,
        linkstatic = True,
        testonly = testonly,
        **kwargs
    )

def bailiff_binary(name, srcs, copts = [], deps = [], linkopts = [], testonly = False, **kwargs):
    compilation = _compilation(name, srcs, testonly)
    cc_binary(
        name = name,
        srcs = compilation.srcs,
        copts = compilation.copts + copts,
        deps = compilation.deps + deps,
        linkopts = _LINKOPTS + _START_SOONER + linkopts,
        testonly = testonly,
        **kwargs
    )

def bailiff_test(name, srcs, copts = [], deps = [], **kwargs):
    compilation = _compilation(name, srcs, True)
    cc_test(
        name = name,
        srcs = compilation.srcs,
        copts = compilation.copts + copts,
        deps = compilation.deps + deps + [Label("//tests/support"), Label("//third_party:googletest")],
        linkopts = _LINKOPTS,
        **kwargs
    )

def bailiff_fuzzer(name, **kwargs):
    """A libFuzzer target. It builds only with --config=sanitize."""
    bailiff_binary(
        name = name,
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["fuzzer", "manual"],
        testonly = True,
        **kwargs
    )

def sources(include = ["**/*.cc"], exclude = []):
    """A package's source files for the target platform, without its tests and fuzz targets."""
    left_out = ["**/*_test.cc", "**/*_fuzz.cc"] + exclude
    return select({
        "@platforms//os:linux": native.glob(include, exclude = left_out + ["**/*_windows.cc"], allow_empty = True),
        "@platforms//os:windows": native.glob(include, exclude = left_out + ["**/*_linux.cc", "**/*_posix.cc"], allow_empty = True),
    })

def emulator():
    """What goes before a program that was built for the target, in a command that the build runs."""
    return select({
        Label("//tools:under_qemu"): "qemu-aarch64 -L /usr/aarch64-linux-gnu ",
        Label("//tools:under_wine"): "$(wine) ",
        "//conditions:default": "",
    })

def protoc_command():
    """protoc, for which each file's name starts with "bailiff/", so that none clashes with a host's."""
    root = Label("//:BUILD").workspace_root or "."
    return "$(execpath {0}) -I{1}/proto -Ibailiff={1}".format(Label("//third_party:protoc"), root)

def bailiff_proto(name, imports = [], **kwargs):
    """Compiles NAME.proto into the library NAME.

    Args:
      name: the file's name without its extension.
      imports: the bailiff_proto targets that the file imports.
      **kwargs: passed to the library.
    """
    public = native.package_name() == "proto"
    stem = "bailiff/v1/" + name if public else name
    registered = stem if public else "bailiff/%s/%s" % (native.package_name(), name)
    imported = [str(native.package_relative_label(label)) + "_sources" for label in imports]
    native.filegroup(
        name = name + "_sources",
        srcs = [stem + ".proto"] + imported,
        visibility = ["//visibility:public"],
    )
    native.genrule(
        name = name + "_generate",
        srcs = [stem + ".proto"] + imported,
        outs = [stem + ".pb.cc", stem + ".pb.h"],
        tools = [Label("//third_party:protoc")],
        # A private header is included by its path in the repository.
        cmd = """
            made=$$(mktemp -d) && {0} --cpp_out=$$made {1}.proto
            for out in $(OUTS); do
              sed '/"bailiff.v1/! s|^#include "bailiff/|#include "|' $$made/{1}.pb.$${{out##*.}} > $$out
            done
            rm -r $$made""".format(protoc_command(), registered),
    )
    bailiff_library(
        name = name,
        srcs = [stem + ".pb.cc"],
        hdrs = [stem + ".pb.h"],
        copts = ["-w"],
        includes = ["."] if public else [],
        deps = imports + [Label("//third_party:protobuf")],
        **kwargs
    )
