"""The grammar of statements and indented blocks."""

import re

from kubewright.starlark.errors import StarlarkError
from kubewright.starlark.expressions import Expressions
from kubewright.starlark.gaps import GAP, place_comments
from kubewright.starlark.syntax import (
    CommentBlock,
    Def,
    File,
    For,
    Ident,
    If,
    Load,
    Node,
    Return,
    Symbol,
    children,
    walk,
)
from kubewright.starlark.tokens import END, tokenize

MAX_BLOCKS = 30
MAX_HEIGHT = 300

_ASSIGNMENTS = frozenset(("=", "+=", "-=", "*=", "/=", "//=", "%=", "&=", "|=", "^=", "<<=", ">>="))
_INDENT = re.compile(r"([ \t\r]*)(\w*)")


class Reader:
    """Reads the statements of one file that no shortcut takes."""

    def __init__(self, text: str, file: File) -> None:
        self._text, self._file = text, file
        self._position, self._line = 0, 1
        self._blocks = self._tokens = 0
        self._last_suffix = file.before
        self._strays: list[tuple[int, list[str]]] = []

    def read_top_level(self, position: int, line: int) -> tuple[int, int, bool]:
        """Add the statement at a position to the file. Gives the place after it, and whether comments may trail it."""
        self._position, self._line, self._tokens = position, line, 0
        statements = self._file.statements
        previous = next((node for node in reversed(statements) if not isinstance(node, CommentBlock)), None)
        if previous and not isinstance(previous, Def | For | If):
            self._last_suffix = previous.suffix
        if self._look_ahead()[1]:
            raise StarlarkError(self._file.path, line, "this line is indented, but no block has begun")
        first = len(statements)
        trailing = self._statement(statements, 0)
        if self._tokens > MAX_HEIGHT:
            self._check_height(statements[first:])
        return self._position, self._line, trailing

    def place_stray_comments(self) -> None:
        """Comments at the end of a header or of an index go to whatever follows them."""
        if not self._strays:
            return
        self._strays.reverse()
        for node in walk(self._file):
            while self._strays and node.line > self._strays[-1][0]:
                node.before[:0] = self._strays.pop()[1]
        self._file.after += [comment for _, comments in reversed(self._strays) for comment in comments]

    def _look_ahead(self) -> tuple[str, int, str]:
        """The gap before the next line of code, that line's indentation (-1 if there is none) and its first word."""
        gap = GAP.match(self._text, self._position)[0]  # type: ignore[index]
        start = self._position + len(gap)
        margin, word = _INDENT.match(self._text, start).groups()  # type: ignore[union-attr]
        return gap, margin.count(" ") if start < len(self._text) else -1, word

    def _skip(self, gap: str) -> None:
        self._position += len(gap)
        self._line += gap.count("\n")

    def _begin_line(self) -> Expressions:
        line = tokenize(self._text, self._position, self._line, self._file.path)
        self._position, self._line = line.end, line.lines[-1] + 1
        self._tokens += len(line.tokens)
        return Expressions(line, self._file.path)

    def _end_line(self, cursor: Expressions) -> None:
        cursor.expect(END)
        if cursor.comments and (strays := cursor.place_comments(self._last_suffix)):
            self._strays.append((self._line - 1, strays))
        if cursor.ending:
            self._last_suffix = next(reversed(cursor.ending.values()))

    def _statement(self, statements: list[Node], indent: int) -> bool:
        """Read one line's statements, or one compound statement. Says whether comments may trail it."""
        cursor = self._begin_line()
        line = cursor.lines[0]
        node: Def | For | If
        if cursor.accept("def"):
            node = _definition(cursor)
        elif cursor.accept("for"):
            names = cursor.expressions(cursor.primary)
            cursor.expect("in")
            node = For(names, cursor.expressions(), [])
        elif cursor.accept("if"):
            node = If(cursor.expressions(), [], [])
        else:
            statements += self._simple_statements(cursor)
            return True
        if isinstance(node, Def):
            node.body_column = self._look_ahead()[1]
        node.line = line
        statements.append(node)
        inline = self._suite(cursor, node.body, indent, may_continue=isinstance(node, If))
        node.end_line = node.body[-1].end_line
        return self._branches(node, indent, inline) if isinstance(node, If) else inline

    def _branches(self, node: If, indent: int, inline: bool) -> bool:
        """Read the `elif` and `else` parts. Says whether the last part stood on its header's line."""
        chain = [node]
        while not chain[-1].otherwise and self._continues(indent):
            self._skip(self._look_ahead()[0])
            cursor, branch = self._begin_line(), chain[-1]
            cursor.at += 1
            cursor.finish(branch.else_word, 0)
            body = branch.otherwise
            if is_elif := cursor.tokens[0] == "elif" or cursor.accept("if"):
                chain.append(If(cursor.expressions(), [], []))
                chain[-1].line = cursor.lines[0]
                branch.otherwise.append(chain[-1])
                body = chain[-1].body
            inline = self._suite(cursor, body, indent, may_continue=is_elif)
            for branch in (node, chain[-1]):
                branch.end_line = body[-1].end_line
        return inline

    def _continues(self, indent: int) -> bool:
        return self._look_ahead()[1:] in ((indent, "elif"), (indent, "else"))

    def _suite(self, cursor: Expressions, body: list[Node], outer: int, may_continue: bool) -> bool:
        """Read what follows a header. Says whether that stood on the header's line."""
        cursor.expect(":")
        if inline := cursor.tokens[cursor.at] != END:
            body += self._simple_statements(cursor)
            gap = self._look_ahead()[0]
            if may_continue and self._continues(outer):
                place_comments(gap, self._line, body, trailing=True, followed=False)
            else:
                gap = gap[: gap.rfind("\n", 0, gap.find("#")) + 1] if "#" in gap else gap
            self._skip(gap)
        else:
            self._end_line(cursor)
            self._blocks += 1
            if self._blocks > MAX_BLOCKS:
                raise StarlarkError(cursor.path, self._line, f"blocks are nested deeper than the limit of {MAX_BLOCKS}")
            self._block(body, outer, may_continue)
            self._blocks -= 1
        return inline

    def _block(self, body: list[Node], outer: int, may_continue: bool) -> None:
        gap, indent, _ = self._look_ahead()
        if indent <= outer:
            line = self._line + gap.count("\n") - (indent < 0)
            raise StarlarkError(self._file.path, line, "expected a block, indented with spaces")
        opening_gap, found, trailing = gap, indent, False
        while found == indent:
            before = place_comments(gap, self._line, body, trailing=trailing, followed=True)
            self._skip(gap)
            first = len(body)
            trailing = self._statement(body, indent)
            body[first].before = before
            gap, found, _ = self._look_ahead()
        if found > outer:
            line = self._line + gap.count("\n")
            raise StarlarkError(self._file.path, line, "this line's indentation matches no block around it")
        if not (may_continue and self._continues(outer)):
            opener = opening_gap.partition("#")[0].rpartition("\n")[2]
            gap = _indented_part(gap, len(opener) if isinstance(body[0], CommentBlock) else indent)
        place_comments(gap, self._line, body, trailing=trailing, followed=False)
        self._skip(gap)

    def _simple_statements(self, cursor: Expressions) -> list[Node]:
        found = [_simple_statement(cursor)]
        while cursor.accept(";") and cursor.tokens[cursor.at] != END:
            found.append(_simple_statement(cursor))
        self._end_line(cursor)
        return found

    def _check_height(self, level: list[Node]) -> None:
        """Whoever walks the tree by recursion relies on this limit, which a long `a + b + ...` can reach."""
        for _ in range(MAX_HEIGHT):
            level = [child for node in level if node.FIELDS for child in children(node)]
            if not level:
                return
        problem = f"this statement chains more than the limit of {MAX_HEIGHT} operations; split it"
        raise StarlarkError(self._file.path, level[0].line, problem)


def _indented_part(gap: str, indent: int) -> str:
    """The lines of a gap up to the first comment that stands left of a block."""
    length = 0
    for row in gap.split("\n"):
        if 0 <= row.find("#") < indent:
            break
        length += len(row) + 1
    return gap[:length]


def _definition(cursor: Expressions) -> Def:
    name = cursor.name()
    cursor.expect("(")
    node = Def(name, cursor.items(cursor.parameter, ")", []), [])
    if cursor.accept("->"):
        # buildifier gives a header's comment to its last parameter or to the body, never to the result's type.
        places = dict(cursor.starting), dict(cursor.ending)
        node.result = cursor.expression()
        cursor.starting, cursor.ending = places
    return node


def _simple_statement(cursor: Expressions) -> Node:
    start = cursor.at
    word = cursor.tokens[start]
    if cursor.accept("load"):
        return cursor.finish(_load(cursor), start)
    if cursor.accept("return"):
        return cursor.finish(Return(None if cursor.tokens[cursor.at] in (END, ";") else cursor.expressions()), start)
    if word in ("pass", "break", "continue"):
        cursor.at += 1
        return cursor.finish(Ident(word), start)
    left = cursor.expressions()
    if (op := cursor.tokens[cursor.at]) not in _ASSIGNMENTS:
        return left
    cursor.at += 1
    return cursor.assignment(left, op, cursor.expressions(), start)


def _load(cursor: Expressions) -> Load:
    line = cursor.lines[cursor.at]
    cursor.expect("(")
    while cursor.accept(","):
        continue
    module = cursor.string()
    cursor.expect(",")
    load = Load(
        module.value, cursor.items(lambda: _symbol(cursor), ")", []), multiline=cursor.lines[cursor.at - 1] != line
    )
    if not load.symbols:
        cursor.refuse("this load names nothing to load; remove it")
    load.module_before, load.module_suffix = module.before, module.suffix
    cursor.starting[cursor.at - 1] = load.closing
    return load


def _symbol(cursor: Expressions) -> Symbol:
    start = cursor.at
    if not cursor.tokens[start].isidentifier():
        return cursor.finish(Symbol(cursor.string().value), start)
    local = cursor.finish(Ident(cursor.name()), start)
    cursor.expect("=")
    original = cursor.string()
    symbol = Symbol(local.name, original.value)
    renamed = symbol.local != symbol.original
    symbol.inner = (local.suffix, original.before) if renamed else None
    cursor.finish(symbol, start)
    if not renamed:
        cursor.ending[start], cursor.starting[cursor.at - 1] = symbol.suffix, symbol.before
    return symbol
