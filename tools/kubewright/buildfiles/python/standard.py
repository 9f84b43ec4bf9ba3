"""The top-level modules that come with Python, whichever version runs kubewright and whichever runs the code."""

import sys

_REMOVED = """
    _dummy_thread aifc asynchat asyncore audioop binhex cgi cgitb chunk crypt distutils dummy_threading formatter imghdr
    imp lib2to3 mailcap msilib nis nntplib ossaudiodev parser pipes smtpd sndhdr spwd sre_compile sre_constants
    sre_parse sunau symbol telnetlib uu xdrlib
"""
_ADDED = "_colorize _interpreters _pyrepl _zstd annotationlib compression profiling"
_UNLISTED = "__main__ _typeshed test"

STANDARD = sys.stdlib_module_names.union(f"{_REMOVED} {_ADDED} {_UNLISTED}".split())
