"""Random Bazel packages that use many ways of naming a dependency, and random changes to them."""

from tests.support.bazel import LOAD

MACROS = """\
load("//:rules.bzl", "library", "shell_test")

def _nothing(ctx):
    for out in ctx.outputs.outs:
        ctx.actions.write(out, "")
    return [DefaultInfo(files = depset(ctx.outputs.outs))]

generator = rule(_nothing, attrs = {
    "input": attr.label(allow_files = True),
    "outs": attr.output_list(),
    "_tool": attr.label(default = ":tool"),
})

def checked(name, deps = [], suffixes = ("unit", "smoke"), **kwargs):
    library(name = name, deps = deps + ["//%s:%s" % (HOME, "hidden")], **kwargs)
    for number, suffix in enumerate(suffixes):
        if not suffix in ["skipped"]:
            shell_test(name = "{}_{kind}{}".format(name, number, kind = suffix), deps = [":" + name])

def with_data(name):
    library(name = name, data = native.glob(["data/**"], exclude = ["**/*.tmp"]) + [Label(":shared.txt")])

HOME = Label(":any").package
"""

HOME = """\
library(name = "tool", srcs = ["tool.txt"], visibility = ["//visibility:public"])
library(name = "hidden", srcs = ["hidden.txt"], visibility = ["//visibility:public"])
config_setting(name = "fast", values = {"compilation_mode": "opt"}, visibility = ["//visibility:public"])
exports_files(["shared.txt"])
"""

FILES = ("a.txt", "b.txt", "data/c.txt", "data/deep/d.txt", "data/e.tmp", "case_1.in", "case_2.in")


class Island:
    """Packages below one directory that depend on nothing outside it, so that many fit in one workspace."""

    def __init__(self, random, repo, top):
        self.random, self.repo, self.top = random, repo, top
        self.libraries = [f"//{top}:tool"]
        self.packages = [f"{top}/p{number}" for number in range(4)]
        texts = dict.fromkeys((f"{top}/{name}.txt" for name in ("tool", "hidden", "shared")), "")
        repo.write({f"{top}/macros.bzl": MACROS, f"{top}/BUILD.bazel": LOAD + HOME, **texts})
        for number, package in enumerate(self.packages):
            repo.write({f"{package}/{name}": "" for name in FILES})
            repo.write({f"{package}/BUILD.bazel": self._build_file(package)})
            if number == 1:
                (repo.root / top / "linked").symlink_to("p1")
                self.libraries += [label.replace("/p1:", "/linked:") for label in self.libraries if "/p1:" in label]

    def _build_file(self, package):
        text = f'{LOAD}load("//{self.top}:macros.bzl", "checked", "generator", "with_data")\n'
        text += 'package(default_visibility = ["//visibility:public"])\n'
        for number in range(4):
            name = f"t{number}"
            text += self._statement(name, repr(self.random.choice(self.libraries))) + "\n"
            self.libraries.append(f"//{package}:{name}")
        return text + self.random.choice(["", 'test_suite(name = "suite")\n'])

    def _statement(self, name, other):
        file = repr(self.random.choice(FILES[:2]))
        branches = f'{{"//{self.top}:fast": [], "//conditions:default": [{other}]}}'
        return self.random.choice(
            [
                f'library(name = "{name}", srcs = [{file}], deps = [{other}])',
                f'library(name = "{name}", srcs = glob(["**/*.txt"], exclude = [{file}]))',
                f'library(name = "{name}", deps = select({branches}))',
                f'ALL = [{other}]\nALL += [{file}]\nfilegroup(name = "{name}", srcs = ALL)',
                f'alias(name = "{name}", actual = {other})',
                f'checked(name = "{name}", srcs = [{file}], deps = [{other}])',
                f'with_data("{name}")',
                f'FOUND = glob(["data/*"])\nlibrary(name = "{name}", srcs = FOUND[:1])',
                f'generator(name = "{name}_made", input = {file}, outs = ["{name}.gen"])\n'
                f'library(name = "{name}", srcs = ["{name}.gen"])',
                f'library(name = "{name}", deps = [{other}])\n'
                f'[shell_test(name = "{name}_" + it[:-3], srcs = [it], deps = ["{name}"]) for it in glob(["*.in"])]',
                f'library(name = "{name}", srcs = ["//{self.top}:shared.txt"], tags = ["manual"])',
            ]
        )

    def change(self):
        """Make one change that leaves the packages loadable, and give the path that it touched."""
        package = self.random.choice(self.packages)
        optional = [*FILES[2:], "case_3.in", "new.txt", "data/a.txt", "data/BUILD", "data/deep/BUILD.bazel"]
        path = self.random.choice(
            [
                f"{package}/{self.random.choice(FILES[:2])}",
                f"{self.top}/{self.random.choice(['tool.txt', 'hidden.txt', 'shared.txt', 'BUILD.bazel'])}",
                f"{package}/BUILD.bazel",
                *[f"{package}/{self.random.choice(optional)}"] * 4,
            ]
        )
        if not (self.repo.root / path).exists():
            self.repo.write({path: ""})
        elif path.removeprefix(f"{package}/") in optional and self.random.random() < 0.7:
            self.repo.write({path: None})
        else:
            text = self.repo.read(path)
            self.repo.write({path: text.replace('library(name = "', 'library(features = ["x"], name = "', 1) + "#\n"})
        return path
