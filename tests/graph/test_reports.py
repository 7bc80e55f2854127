"""What the compiler tells, and what it writes to disk."""

import pytest

import ascus
from ascus import nn, ops
from tests.graph.helpers import tensor


@pytest.fixture
def settings():
    before = {
        key: ascus.get_context(key) for key in ("save_graphs", "save_graphs_path", "compile_cache_path")
    }
    yield ascus.set_context
    ascus.set_context(enable_compile_cache=False, **before)


def chain(x):
    y = ops.exp(x * 2 + 1)
    return y if y.sum() > 1 else -y


def test_saved_graphs_show_fusion_branches_and_source_lines(settings, tmp_path):
    settings(save_graphs=3, save_graphs_path=str(tmp_path / "graphs"))
    ascus.jit(chain)(tensor(1.0, 2.0))
    files = {path.name.split("_", 3)[3]: path.read_text() for path in sorted((tmp_path / "graphs").iterdir())}
    assert {"capture.ir", "simplify.ir", "fuse.ir", "fuse.dot"} <= files.keys()
    (line,) = [line for line in files["capture.ir"].splitlines() if "= exp(" in line]
    assert line.endswith(f"{__file__}:{chain.__code__.co_firstlineno + 1}")
    assert "negative(" in files["capture.ir"].partition("cond{")[2]
    (kernel,) = [line for line in files["fuse.ir"].splitlines() if "exp v" in line]
    assert all(step in kernel for step in ("fused{", "multiply v", "add v", "fold("))
    assert files["fuse.dot"].startswith("digraph {")


def test_explain_lists_kernels_fusion_and_memory():
    net = nn.SequentialCell(nn.Dense(64, 64), nn.Softmax())
    report = ascus.explain(lambda x: (ops.sin(net(x)) * 2).sum(), ops.ones((32, 64)))
    (graph,) = report.graphs
    assert 1 < len(graph.kernels) <= graph.traced_ops
    assert graph.arena_bytes >= 32 * 64 * 4
    assert {"sin", "multiply"} <= set(graph.kernels[-1].instructions)
    assert f"{graph.traced_ops} ops in {len(graph.kernels)} kernels" in str(report)
    assert report.fallbacks == []


class Runs:
    count = 0


def counted(x):
    Runs.count += 1
    return chain(x) if x[0] > 0 else ops.concat([x, x])


def test_the_cache_saves_the_restarts_and_survives_damage(settings, tmp_path):
    def runs_to_compile():
        Runs.count = 0
        assert ascus.jit(counted)(tensor([-1.0])).tolist() == [-1, -1]
        return Runs.count

    settings(enable_compile_cache=True, compile_cache_path=str(tmp_path))
    assert [runs_to_compile(), runs_to_compile()] == [3, 1]
    (entry,) = (tmp_path / "rank_0/graph_cache").iterdir()
    for damaged in ("", "[]", entry.read_text()[:40], entry.read_text().replace('.py": "', '.py": "0')):
        entry.write_text(damaged)
        assert runs_to_compile() == 3
