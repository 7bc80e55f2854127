from tests.project.conftest import output_of, python  # noqa: F401
