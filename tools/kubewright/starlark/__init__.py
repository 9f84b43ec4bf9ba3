"""Reads BUILD, WORKSPACE, MODULE.bazel and .bzl files, and prints them as buildifier does."""
