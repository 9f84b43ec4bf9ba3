"""Makes an author's text safe to put in Markdown: it keeps code, emphasis, lists and web links, and nothing else."""

import re
import textwrap

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})[ \t]*([\w+-]*)[ \t]*")
_MARKERS = r"(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*+"
_RULE_OR_HEADING = re.compile(rf"^({_MARKERS})(?=[-=*_|: \t>]++$|#{{1,6}}(?:[ \t]|$))")
_MARKUP = re.compile(r"[`<\\\]]|~~~|!\[")
_TARGET = r"\((?:https?://|[#/])[^\s()<>`\\]*\)"
# GitHub reads a bare address up to the next space, backticks included, so no backtick there may be taken for code.
_INLINE = re.compile(
    rf"(?P<kept>\\[!-/:;=-@\[-`{{-~]|<https?://[^\s<>`]+>|\]{_TARGET}(?=[^\s`]{{0,200}}+(?:\s|$)))"
    r"|(?P<address>(?:://|[wW]{3}\.)\S*)"
    r"|(?P<code>(?P<ticks>`++)[^\n]{1,2000}?(?<!`)(?P=ticks)(?!`))"
    r"|`+|~{3,}|\\?<|!(?=\[)|\]\(|\](?=:)|\\$"
)
_MARKUP_IN_ADDRESS = re.compile(rf"[`\\]|!(?=\[)|\](?!{_TARGET})(?=[(:])")
_PUNCTUATION = re.compile(r"[\\`*_\[\]()|#~!@]")
_UNSAFE_IN_ADDRESS = re.compile(r"[^!-~]|[()<>`|\\]")
_ENTITIES = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"})


def printable(text: str) -> str:
    """Text without the characters that steer a terminal or reorder a line."""
    return _CONTROL.sub("", text)


def safe_text(text: str) -> str:
    """An author's Markdown with its HTML, images, headings and definitions turned into plain text."""
    lines = iter(printable(text).strip().split("\n"))
    written = []
    for line in lines:
        if fence := _FENCE.fullmatch(line):
            code = []
            for inside in lines:
                if inside.strip().startswith(fence[1]) and not inside.strip().strip(fence[1][0]):
                    break
                code.append(inside)
            written.append(fenced(textwrap.dedent("\n".join(code)), fence[2]))
        else:
            written.append(_safe_line(line))
    return "\n".join(written)


def fenced(text: str, name: str) -> str:
    """A code block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{name}\n{text}\n{fence}"


def literal(text: str) -> str:
    """A name or a title on one line, with no Markdown of its own."""
    if text.isalnum():
        return text
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(printable(text).split())).translate(_ENTITIES)


def link(label: str, url: str) -> str:
    """A link from a label that is already safe, or the label alone if the address is not on the web."""
    if not url.startswith(("https://", "http://")):
        return label
    return f"[{label}]({_UNSAFE_IN_ADDRESS.sub(_percent_encoded, url)})"


def _percent_encoded(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode(errors="replace"))


def _safe_line(line: str) -> str:
    if _MARKUP.search(line):
        line = _INLINE.sub(_escape, line)
    if line[:1].isalpha():
        return line
    return _RULE_OR_HEADING.sub(r"\1\\", line)


def _escape(found: re.Match[str]) -> str:
    text = found[0]
    if found["address"]:
        return _MARKUP_IN_ADDRESS.sub(_percent_encoded, text).replace("<", "&lt;")
    if found["kept"] or found["code"]:
        return text
    if text == "](":
        return "]\\("
    return "&lt;" if text.endswith("<") else "".join(f"\\{character}" for character in text)
