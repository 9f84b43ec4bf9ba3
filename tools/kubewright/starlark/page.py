"""Text being written line by line, with a margin and with comments that wait for the end of their line."""


class Page:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self.write = self._pieces.append
        self.margin = 0
        self.waiting: list[str] = []

    def text(self) -> str:
        return "".join(self._pieces)

    def column(self) -> int:
        """The width of the current line in bytes, which is how buildifier lines things up."""
        width = 0
        for piece in reversed(self._pieces):
            _, newline, tail = piece.rpartition("\n")
            width += len(tail.encode(errors="surrogateescape"))
            if newline:
                break
        return width

    def new_line(self) -> None:
        indent = " " * self.margin
        if self.waiting:
            self.write("  " + f"\n{indent}".join(self.waiting))
            self.waiting = []
        self._trim()
        self.write("\n" + indent)

    def comment_lines(self, comments: list[str]) -> None:
        """Write whole-line comments above whatever comes next."""
        self._trim()
        self.write(("\n" if self.column() else "") + " " * self.margin)
        for comment in comments:
            self.write(comment)
            self.new_line()

    def _trim(self) -> None:
        while self._pieces and self._pieces[-1][-1:] in ("", " "):
            if kept := self._pieces.pop().rstrip(" "):
                self.write(kept)
