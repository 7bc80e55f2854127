from tests.graph.conftest import no_unexpected_fallback  # noqa: F401
