"""Bazel's own tools load this name."""

def bzl_library(name, **_kwargs):
    native.filegroup(name = name)
