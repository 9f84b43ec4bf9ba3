from tests.support.fixtures import repo

__all__ = ["repo"]
