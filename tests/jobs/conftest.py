from tests.collect.conftest import home, server

__all__ = ["home", "server"]
