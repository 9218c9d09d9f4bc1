"""Compiles a policy file into the library."""

load("//tools:defs.bzl", "emulator")
load("//tools:embed.bzl", "embedded_file")

def builtin_profile(name, src, function):
    """Makes the library NAME, whose FUNCTION returns the compiled policy.

    Args:
      name: of the library and its header.
      src: the policy. It may extend the other policies in its folder.
      function: the C++ function's name.
    """

    # As a tool, the compiler and all that it links are built a second time. Only a host's build,
    # which may be for another machine, needs that.
    own_build = Label("//tools:precompiled")
    compiler = [":compile_profile"]
    native.genrule(
        name = name + "_compile",
        srcs = native.glob(["*.txtpb"]) + select({own_build: compiler, "//conditions:default": []}),
        tools = select({own_build: [], "//conditions:default": compiler}),
        outs = [name + ".binpb"],
        cmd = emulator() + "$(execpath :compile_profile) $(execpath {}) $@".format(src),
    )
    embedded_file(name = name, src = name + ".binpb", function = function)
