load(":version.bzl", "VERSION")

package(default_visibility = ["//visibility:public"])

exports_files(["python"])

STANDARD_LIBRARY = "usr/local/lib/python" + VERSION

# Terminals, windows, databases and packaging are of no use to a component.
LEFT_OUT = [
    "config-*/**",
    "curses/**",
    "ensurepip/**",
    "idlelib/**",
    "lib-dynload/_crypt.*",
    "lib-dynload/_curses*",
    "lib-dynload/_sqlite3.*",
    "lib-dynload/_test*",
    "lib-dynload/_tkinter.*",
    "lib-dynload/nis.*",
    "lib-dynload/readline.*",
    "lib2to3/**",
    "site-packages/**",
    "sqlite3/**",
    "test/**",
    "tkinter/**",
    "turtledemo/**",
]

# What an image holds besides the interpreter and the program, by its path there.
filegroup(
    name = "system",
    srcs = [
        "lib64/ld-linux-x86-64.so.2",
        "lib64/libc.so.6",
        "lib64/libdl.so.2",
        "lib64/libm.so.6",
        "lib64/libpthread.so.0",
        "lib64/libresolv.so.2",
        "lib64/librt.so.1",
        "lib64/libutil.so.1",
        "usr/local/lib/libbz2.so.1.0",
        "usr/local/lib/libcrypto.so.3",
        "usr/local/lib/libexpat.so.1",
        "usr/local/lib/libffi.so.8",
        "usr/local/lib/libgcc_s.so.1",
        "usr/local/lib/liblzma.so.5",
        "usr/local/lib/libssl.so.3",
        "usr/local/lib/libstdc++.so.6",
        "usr/local/lib/libuuid.so.1",
        "usr/local/lib/libz.so.1",
        "usr/local/ssl/cert.pem",
        "usr/local/ssl/openssl.cnf",
    ] + glob(
        [STANDARD_LIBRARY + "/**"],
        exclude = [STANDARD_LIBRARY + "/" + pattern for pattern in LEFT_OUT] + ["**/*.opt-*.pyc"],
    ),
)
