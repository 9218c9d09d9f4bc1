"""Stands in for Skylib's flags, so that a build needs no network."""

BuildSettingInfo = provider(doc = "A flag's setting.", fields = ["value"])

bool_flag = rule(
    implementation = lambda ctx: [BuildSettingInfo(value = ctx.build_setting_value)],
    build_setting = config.bool(flag = True),
)
