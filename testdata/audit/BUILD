# A log as version 1 wrote it. Every release must read it, so it never changes.
filegroup(
    name = "v1_log",
    testonly = True,
    srcs = ["v1.jsonl"],
    visibility = ["//tests/audit:__pkg__"],
)
