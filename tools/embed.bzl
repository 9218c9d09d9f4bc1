"""Puts a file's bytes inside a program."""

load(":defs.bzl", "bailiff_library")

def embedded_file(name, src, function, **kwargs):
    """Makes the library NAME, whose header NAME.h has `absl::string_view bailiff::FUNCTION()`."""
    native.genrule(
        name = name + "_generate",
        srcs = [src],
        outs = [name + ".h", name + ".cc"],
        tools = [Label("//tools:embed.sh")],
        cmd = "$(execpath {}) {} $< $(OUTS)".format(Label("//tools:embed.sh"), function),
    )
    bailiff_library(
        name = name,
        srcs = [name + ".cc"],
        hdrs = [name + ".h"],
        additional_compiler_inputs = [src],
        deps = [Label("//third_party:abseil")],
        **kwargs
    )
