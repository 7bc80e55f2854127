"""Makes `import mindspore` give Ascus, unless a real MindSpore is installed.

`ascus.pth` imports this file whenever Python starts, so it loads nothing that is not loaded already.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from importlib.metadata import Distribution, DistributionFinder

#: Set to 1, as `ascus run` does, to choose Ascus even beside a real MindSpore.
PREFER_ASCUS = "ASCUS_AS_MINDSPORE"


class MindSporeFinder:
    """Answers for the name `mindspore` alone; `ascus.compat` finds what lies below it."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if not cls._answers_for(name):
            return None
        from ascus.compat import mindspore_spec

        return mindspore_spec()

    @classmethod
    def find_distributions(cls, context: "DistributionFinder.Context | None" = None) -> "list[Distribution]":
        """Libraries ask for MindSpore's version to learn whether it is there. Listings, as pip's, omit it."""
        if context is None or not cls._answers_for(context.name) or context.path is not sys.path:
            return []
        from ascus._distribution import MindSporeDistribution

        return [MindSporeDistribution()]

    @classmethod
    def _answers_for(cls, name: str | None) -> bool:
        return name == "mindspore" and (os.environ.get(PREFER_ASCUS) == "1" or not cls._real_one_exists())

    @classmethod
    def _real_one_exists(cls) -> bool:
        others = (finder for finder in sys.meta_path if finder is not cls and hasattr(finder, "find_spec"))
        specs = (finder.find_spec("mindspore", None) for finder in others)
        # A folder that is merely named mindspore has no origin.
        return any(spec is not None and spec.origin is not None for spec in specs)


sys.meta_path.insert(0, MindSporeFinder)
