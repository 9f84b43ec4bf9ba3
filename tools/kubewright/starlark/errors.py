"""The error for a file that is not Starlark."""

from kubewright.repo.errors import UserError


class StarlarkError(UserError):
    def __init__(self, path: str, line: int, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}")
        self.path, self.line, self.problem = path, line, problem
