"""Random Starlark files, in the many layouts that people write."""

import re

FILE_NAMES = ("BUILD", "BUILD.bazel", "WORKSPACE", "MODULE.bazel", "defs.bzl")

KINDS = [
    "go_library",
    "genrule",
    "package_group",
    "native.filegroup",
    "bazel_dep",
    "git_override",
    "use_repo",
    "include",
    "ext.tag",
]
KEYS = [
    "name",
    "srcs",
    "deps",
    "outs",
    "tags",
    "visibility",
    "includes",
    "embed",
    "actual",
    "src",
    "size",
    "version",
    "module_name",
    "dev_dependency",
]
PLAIN_STRINGS = [
    *("a.go", "a_b.go", "a-b.go", "a/b.go", "B.go", "", "a b", "x]", "# no", "it's", ":a", ":a.b", "//a", "//a:a"),
    *("//a/b:b", "//a:b", "//a.b", "//:a", "@r//:r", "@r", "@r-x//a:a", "@@r//a:a", "@r//a/b:b", "//a/...", "//a:a/a"),
]
ODD_STRINGS = [
    *("'a'", "'say \"a\"'", r'"\d"', r'"a\tb\101"', r"r'\d'", "'é'", '"é"', r"'\x41\u00e9'", "'''a\n b'''"),
    *('"""a"b\n"""', "'//a:a'", r"'''\d" "a'''"),
]
MODULES = ["@b//x:d.bzl", "@a//:d.bzl", "//x/y:d.bzl", "//x-y:d.bzl", "//X:d.bzl", "//:d.bzl", ":d.bzl", ":E.bzl"]
OPERATORS = ["+", "+", "+", "-", "%", "//", "|", "<<", "==", "and", "or", "in", "not in"]
COMMENTS = [
    *("# one", "#two  ", "# keep", "# Keep sorted", "# do not sort", "# buildifier: leave-alone"),
    *("# buildifier: disable=load-on-top", "# disable=same-origin-load", "# disable=out-of-order-load"),
]

TOKEN = re.compile(
    r"""r?(?:\"\"\"(?:\\.|.)*?\"\"\"|'''(?:\\.|.)*?'''|"(?:\\.|[^"])*"|'(?:\\.|[^'])*')|#[^\n]*|.""", re.S
)


def source(random):
    """A file in a tidy layout, though not a sorted one."""
    return "".join(statement(random, "") + random.choice(["", "\n"]) for _ in range(random.randint(1, 7)))


def perturb(random, text, rate):
    """The same program with line breaks, blank lines and comments put in at random."""
    pieces, opened = [], []
    for token in TOKEN.findall(text):
        if token in "([{":
            opened.append("index" if token == "[" and pieces and re.fullmatch(r"[\w)\]]", pieces[-1][-1]) else token)
        # buildifier loses or garbles a comment at the end of an index, where kubewright keeps it.
        in_index = "index" in opened
        if token in ")]}":
            opened.pop()
        margin = " " * random.choice([0, 2, 4, 8])
        comment = random.choice(COMMENTS)
        if random.random() >= rate or in_index or (pieces and pieces[-1][-1] == "\\"):
            pieces.append(token)
        elif token == "\n":
            pieces.append(
                random.choice(["\n\n", f"  {comment}\n", f"\n{margin}{comment}\n", f"\n\n{margin}{comment}\n\n"])
            )
        elif opened and (token in "([{," or (token == " " and pieces[-1].strip() != "")):
            pieces.append(
                token + random.choice(["\n", f"  {comment}\n", f"\n{comment}\n", f"\n\n{comment}\n"]) + margin
            )
        elif token in ")]}":
            pieces.append(random.choice(["\n", f"\n{comment}\n"]) + token)
        else:
            pieces.append(token)
    return "".join(pieces)


def statement(random, margin):
    shape = random.choice(["rule", "rule", "load", "call", "assign", "comment", "block"])
    if shape == "block" and len(margin) < 6:
        return compound(random, margin)
    if shape == "rule" and not margin:
        return rule(random)
    if shape == "load" and not margin:
        names = [random.choice(['"a"', '"b"', '"C"', '"d"', 'e = "a"']) for _ in range(random.randint(1, 3))]
        args = [f'"{random.choice(MODULES)}"', *names]
        return random.choice([f"load({', '.join(args)})\n", f"load(\n{stack(args, 4)})\n"])
    if shape == "comment":
        return f"{margin}{random.choice(COMMENTS)}\n{statement(random, margin)}"
    if shape == "assign":
        target = random.choice(["x =", "x +=", "x, y =", "x[0] ="])
        return margin + random.choice([f"{target} {value(random, 3)}\n", 'ext = use_extension("a", "b"); y = 1\n'])
    return f"{margin}{call(random, 3)}\n"


def compound(random, margin):
    def suite():
        inner = margin + random.choice(["  ", "    "])
        if random.random() < 0.1:
            return " return x, 1\n"
        docstring = f'{inner}"""Text. \n\n{inner} More.\n{inner}"""\n' if random.random() < 0.2 else ""
        return "\n" + docstring + "".join(statement(random, inner) for _ in range(random.randint(1, 2)))

    shape = random.choice(["def", "for", "if"])
    if shape == "def" and not margin:
        params = ["a", "b: int", f"c = {value(random, 1)}", random.choice(["*", "*args"]), "**rest"]
        return f"def f({', '.join(params[: random.randint(0, 5)])}){random.choice(['', '', ' -> x'])}:{suite()}"
    if shape == "for":
        return f"{margin}for x, y in {value(random, 1)}:{suite()}"
    headers = [f"if {value(random, 1)}", *["elif x"] * random.randint(0, 2), *["else"] * random.randint(0, 1)]
    return "".join(f"{margin}{header}:{suite()}" for header in headers)


def rule(random):
    """A call in the usual layout, one attribute to a line."""

    def attribute():
        items = [f'"{text}"' for text in random.choices(PLAIN_STRINGS, k=random.choice([1, 1, 2, 3, 6]))]
        spellings = [items[0], f"[{items[0]}]", "[]", "True", "False", *[f"[\n{stack(items, 8)}    ]"] * 3]
        return f"{random.choice(KEYS)} = {random.choice(spellings) if random.random() < 0.95 else value(random, 2)}"

    return f"{random.choice(KINDS)}(\n{stack([attribute() for _ in range(random.randint(1, 4))], 4)})\n"


def stack(items, indent):
    return "".join(f"{' ' * indent}{item},\n" for item in items)


def call(random, depth):
    args = [random.choice(["ext", value(random, depth - 1)]) for _ in range(random.choice([0, 0, 1, 3]))]
    args += [f"{key} = {value(random, depth - 1)}" for key in random.sample(KEYS, random.randint(0, 3))]
    args += random.choice([[], [], [], ["**rest"], ["**rest", "*args"]])
    return f"{random.choice(KINDS)}({', '.join(args)})"


def value(random, depth):
    def one():
        return value(random, depth - 1)

    def string():
        return random.choice(ODD_STRINGS) if random.random() < 0.1 else f'"{random.choice(PLAIN_STRINGS)}"'

    def several(item):
        return ", ".join(item() for _ in range(random.choice([0, 1, 1, 2, 4])))

    if depth <= 0:
        return random.choice([string(), string(), "x", "True", random.choice(["1", "017", "0x1F", ".5", "1.5E+03"])])
    shapes = [
        *[lambda: f"[{several(string)}]"] * 4,
        *[lambda: f"{one()} {random.choice(OPERATORS)} {one()}"] * 3,
        string,
        lambda: f"[{several(one)}]",
        lambda: f"({one()})",
        lambda: f"({one()}, {several(one)})",
        lambda: f"glob([{several(string)}])",
        lambda: "select({" + several(lambda: f"{string()}: {one()}") + "})",
        lambda: f"[{one()} for x in y{random.choice(['', ' if x', ' for a, b in x'])}]",
        lambda: f"{{x: {one()} for x in y}}",
        lambda: f"{one()} if x else {one()}",
        lambda: random.choice(["not ", "-"]) + one(),
        lambda: f"x.y({one()}) .z",
        lambda: f"x[{random.choice([one(), ':', '1:', ':2:', '::-1'])}]",
        lambda: f"(lambda a, b = 1: {one()})",
        lambda: call(random, depth),
    ]
    return random.choice(shapes)()
