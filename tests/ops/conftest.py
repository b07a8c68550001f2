from tests.collect.conftest import installation

__all__ = ["installation"]
