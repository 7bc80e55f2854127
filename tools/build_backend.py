"""The backend that pip builds with: scikit-build-core's, once CUDA's headers are at hand."""

from typing import Any

from scikit_build_core import build

import cuda_headers


def build_wheel(*arguments: Any, **options: Any) -> str:
    cuda_headers.provide()
    return build.build_wheel(*arguments, **options)


def build_editable(*arguments: Any, **options: Any) -> str:
    cuda_headers.provide()
    return build.build_editable(*arguments, **options)


def __getattr__(hook: str) -> Any:
    return getattr(build, hook)
