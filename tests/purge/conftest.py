from tests.sync.conftest import desktop, laptop, machine, remote

__all__ = ["desktop", "laptop", "machine", "remote"]
