"""Augmentations that draw which operations to apply."""

import enum
from collections.abc import Sequence

from ascus import _transforms, _vision
from ascus._arguments import function, number, of_type, one_of
from ascus.dataset._checks import bounded
from ascus.dataset._transform import Function
from ascus.dataset.transforms._combinators import Choosing, Compose, RandomApply, checked_transforms
from ascus.dataset.vision._image import ImageTransform
from ascus.dataset.vision._settings import LARGEST, FillValue, Inter, engine_method, fill_colour, several


class AutoAugmentPolicy(enum.StrEnum):
    """The data that a policy of `AutoAugment` was learnt on."""

    IMAGENET = "imagenet"
    CIFAR10 = "cifar10"
    SVHN = "svhn"


class _Automatic(ImageTransform):
    """A policy for uint8 images. `fill_value` is for the pixels that a shear, shift or turn brings in."""

    def __init__(self, interpolation: Inter, fill_value: FillValue) -> None:
        owner = type(self).__name__
        of_type(owner, "interpolation", interpolation, Inter)
        methods = Inter.NEAREST, Inter.BILINEAR, Inter.BICUBIC, Inter.AREA
        self.interpolation = one_of(owner, "interpolation", interpolation, *methods)
        self.fill_value = fill_colour(owner, fill_value)

    def _sampling(self) -> _vision.Sampling:
        return _vision.Sampling(engine_method(self.interpolation), self.fill_value)


class AutoAugment(_Automatic):
    """Applies one of the 25 pairs of operations of a learnt `policy`, each with its own probability."""

    def __init__(
        self,
        policy: AutoAugmentPolicy = AutoAugmentPolicy.IMAGENET,
        interpolation: Inter = Inter.NEAREST,
        fill_value: FillValue = 0,
    ) -> None:
        self.policy = of_type("AutoAugment", "policy", policy, AutoAugmentPolicy)
        super().__init__(interpolation, fill_value)

    def _steps(self) -> list[Function]:
        return [_vision.auto_augment(_vision.Policy[self.policy.name], self._sampling())]


class RandAugment(_Automatic):
    """Applies `num_ops` random operations, all at level `magnitude` of `num_magnitude_bins`."""

    def __init__(
        self,
        num_ops: int = 2,
        magnitude: int = 9,
        num_magnitude_bins: int = 31,
        interpolation: Inter = Inter.NEAREST,
        fill_value: FillValue = 0,
    ) -> None:
        self.num_ops = bounded("RandAugment", "num_ops", num_ops, 0, LARGEST)
        self.num_magnitude_bins = bounded("RandAugment", "num_magnitude_bins", num_magnitude_bins, 2, LARGEST)
        self.magnitude = bounded("RandAugment", "magnitude", magnitude, 0, num_magnitude_bins - 1)
        super().__init__(interpolation, fill_value)

    def _steps(self) -> list[Function]:
        return [_vision.rand_augment(self.num_ops, self.magnitude, self.num_magnitude_bins, self._sampling())]


class TrivialAugmentWide(_Automatic):
    """Applies one random operation, at a random one of `num_magnitude_bins` levels over a wide range."""

    def __init__(
        self, num_magnitude_bins: int = 31, interpolation: Inter = Inter.NEAREST, fill_value: FillValue = 0
    ) -> None:
        self.num_magnitude_bins = bounded(
            "TrivialAugmentWide", "num_magnitude_bins", num_magnitude_bins, 2, LARGEST
        )
        super().__init__(interpolation, fill_value)

    def _steps(self) -> list[Function]:
        return [_vision.trivial_augment(self.num_magnitude_bins, self._sampling())]


class UniformAugment(Choosing):
    """Picks `num_ops` different `transforms`, and applies each with probability 0.5, in their order."""

    def __init__(self, transforms: Sequence[Function], num_ops: int = 2) -> None:
        self.transforms = checked_transforms("UniformAugment", transforms)
        self.num_ops = bounded("UniformAugment", "num_ops", num_ops, 1, len(self.transforms))
        super().__init__([RandomApply([transform]) for transform in self.transforms])

    def _chooser(self) -> _transforms.Chooser:
        return _transforms.some_of(len(self._parts), self.num_ops)


class RandomSelectSubpolicy(Choosing):
    """Picks one list from `policy`, and applies each (transform, probability) in it with that probability."""

    def __init__(self, policy: Sequence[Sequence[tuple[Function, float]]]) -> None:
        if not of_type("RandomSelectSubpolicy", "policy", policy, list, tuple):
            raise ValueError("RandomSelectSubpolicy: policy must not be empty")
        super().__init__([_subpolicy(f"policy[{i}]", pairs) for i, pairs in enumerate(policy)])
        self.policy = policy

    def _chooser(self) -> _transforms.Chooser:
        return _transforms.some_of(len(self._parts), 1)


def _subpolicy(name: str, pairs: Sequence[tuple[Function, float]]) -> Compose:
    owner = "RandomSelectSubpolicy"
    if not of_type(owner, name, pairs, list, tuple):
        raise ValueError(f"{owner}: {name} must not be empty")
    steps = []
    for i, pair in enumerate(pairs):
        transform, prob = several(owner, f"{name}[{i}]", pair, 2, error=ValueError)
        function(owner, f"the transform of {name}[{i}]", transform)
        steps.append(
            RandomApply([transform], number(owner, f"the probability of {name}[{i}]", prob, "[0, 1]"))
        )
    return Compose(steps)
