"""`mindspore` and its historical paths give the very objects of `ascus`."""

import ast
import importlib
import pickle
from operator import attrgetter
from pathlib import Path

import mindspore
import pytest

import ascus
from ascus.compat import HISTORICAL

MODULES = [path for path, row in HISTORICAL.items() if ":" not in row]
OBJECTS = [path for path in HISTORICAL if path not in MODULES]


def below(package, path):
    return importlib.import_module(f"{package}.{path}" if path else package)


def test_only_the_version_differs():
    assert mindspore.__version__ == "2.7.1" != ascus.__version__
    assert dir(mindspore) == dir(ascus)
    for name in dir(ascus):
        if not name.startswith("__"):
            assert getattr(mindspore, name) is getattr(ascus, name), name


@pytest.mark.parametrize("path", ["nn", "ops", "train", "dataset.vision", "dtype", "context", "_parameter"])
def test_a_module_is_loaded_once_and_keeps_its_name(path):
    module = below("mindspore", path)
    assert module is below("ascus", path)
    assert module.__name__ == module.__spec__.name == f"ascus.{path}"


@pytest.mark.parametrize("path", MODULES)
def test_a_historical_module_offers_a_whole_namespace(path):
    module, source = below("mindspore", path), below("ascus", HISTORICAL[path])
    assert module is below("ascus", path)
    public = getattr(source, "__all__", [name for name in vars(source) if not name.startswith("_")])
    names = [name for name in public if f"{path}.{name}" not in HISTORICAL]
    assert names
    assert [name for name in names if getattr(module, name) is not getattr(source, name)] == []


@pytest.mark.parametrize("path", OBJECTS)
def test_a_historical_name_is_its_object(path):
    module, name = HISTORICAL[path].split(":")
    assert attrgetter(path)(mindspore) is getattr(below("ascus", module), name)


def test_every_row_is_reached_by_attributes_alone(output_of):
    program = """
        import operator, mindspore
        from ascus.compat import HISTORICAL
        print(len([operator.attrgetter(path)(mindspore) for path in HISTORICAL]))
    """
    assert output_of(program) == [str(len(HISTORICAL))]


def test_the_usual_import_statements():
    import mindspore.common.dtype as mstype
    from mindspore.common.initializer import Normal
    from mindspore.common.tensor import Tensor
    from mindspore.nn.optim.momentum import Momentum
    from mindspore.ops import functional
    from mindspore.train.serialization import load_checkpoint

    assert mstype is ascus.dtype
    assert Normal is ascus.initializer.Normal
    assert Tensor is ascus.Tensor
    assert Momentum is ascus.nn.Momentum
    assert functional.reshape is ascus.ops.reshape
    assert load_checkpoint is ascus.load_checkpoint


def test_star_import():
    names = {}
    exec("from mindspore import *\nfrom mindspore.ops.functional import *", names)
    assert names["float32"] is ascus.float32
    assert names.keys().isdisjoint({"int", "float"})
    assert (mindspore.int, mindspore.float, mindspore.bool) == (ascus.int32, ascus.float32, ascus.bool_)
    assert names["relu"] is ascus.ops.relu


def test_a_pickle_may_name_a_historical_path():
    assert pickle.loads(b"cmindspore.common.parameter\nParameter\n.") is ascus.Parameter


@pytest.mark.parametrize("path", ["absent", "nn.absent", "common.absent", "ops.operations.absent"])
def test_what_does_not_exist_is_named_in_the_error(path):
    with pytest.raises(ModuleNotFoundError, match=f"mindspore.{path}"):
        below("mindspore", path)
    with pytest.raises(AttributeError, match="absent"):
        attrgetter(path)(mindspore)


def test_an_object_is_not_a_module():
    with pytest.raises(ModuleNotFoundError):
        below("mindspore", "Model")


def test_type_checkers_see_the_names_that_load_lazily():
    tree = ast.parse(Path(ascus.__file__).read_text())
    (block,) = (
        node for node in tree.body if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    )
    declared = {(line.module, alias.name) for line in block.body for alias in line.names}
    lazy = {(f"ascus.{module}", name) for module, names in ascus._EXPORTS.items() for name in names}
    assert declared == lazy | {("ascus", name) for name in ascus._SUBMODULES} | {("ascus.dtype", "*")}
