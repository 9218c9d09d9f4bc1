"""Gathers libraries that are built already into one archive."""

def _merged_archive(ctx):
    inputs = cc_common.merge_cc_infos(
        cc_infos = [dep[CcInfo] for dep in ctx.attr.deps],
    ).linking_context.linker_inputs.to_list()
    objects = [file for input in inputs for library in input.libraries for file in library.pic_objects]
    archive = ctx.actions.declare_file("lib%s.a" % ctx.label.name)
    ctx.actions.run_shell(
        inputs = objects,
        outputs = [archive],
        # With q, objects that share a name do not replace each other.
        command = 'ar qcsD "$@"',
        arguments = [archive.path] + [file.path for file in objects],
        use_default_shell_env = True,
    )
    needed = {
        flag.removeprefix("-l:lib").removesuffix(".a"): None
        for input in inputs
        for flag in input.user_link_flags
        if flag.startswith("-l:lib")
    }
    libraries = ctx.actions.declare_file(ctx.label.name + ".libraries")
    ctx.actions.write(libraries, " ".join(needed))
    return [DefaultInfo(files = depset([archive, libraries]))]

merged_archive = rule(
    doc = "Makes libNAME.a, and NAME.libraries with the system's libraries that it needs.",
    implementation = _merged_archive,
    attrs = {"deps": attr.label_list(providers = [CcInfo])},
)
