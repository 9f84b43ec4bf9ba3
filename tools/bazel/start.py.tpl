"""Starts a program from its runfiles, whether Bazel, an archive or an image laid them out."""

import os
import runpy
import sys

# Not realpath: in Bazel's tree that leads out of the runfiles, to files that the program does not declare.
root = os.path.abspath(__file__).removesuffix("/" + %START%)
os.environ["RUNFILES_DIR"] = root
os.environ.pop("RUNFILES_MANIFEST_FILE", None)
sys.path[:0] = [f"{root}/{path}" for path in %IMPORTS%]
sys.argv[1:1] = %ARGUMENTS%
runpy.run_path(f"{root}/" + %MAIN%, run_name="__main__")
