# What each release stored. Every later build must open it whole, so it never changes.
filegroup(
    name = "released",
    testonly = True,
    srcs = glob(["*/**"]),
    visibility = ["//tests:__subpackages__"],
)
