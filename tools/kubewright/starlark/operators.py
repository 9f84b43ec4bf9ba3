"""How tightly operators bind. A larger number binds tighter."""

LOWEST, ASSIGNMENT, LAMBDA, CONDITIONAL = range(4)

_LEVELS = ("is,is not", "or", "and", "==,!=,<,<=,>,>=,in,not in", "|", "^", "&", "<<,>>", "+,-", "*,/,//,%")
BINARY = {op: level for level, ops in enumerate(_LEVELS, CONDITIONAL + 1) for op in ops.split(",")}

UNARY = BINARY["*"] + 1
PRIMARY = UNARY + 1
