"""Compiles a library's sources. The bytecode names its source by hash, so it holds no time."""

import json
import py_compile
import sys

BY_HASH = py_compile.PycInvalidationMode.CHECKED_HASH

if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as request:
        for source, output in json.load(request):
            try:
                py_compile.compile(source, output, doraise=True, invalidation_mode=BY_HASH)
            except py_compile.PyCompileError as error:
                sys.exit(error.msg)
