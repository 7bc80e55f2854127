"""MindSpore's spellings of Ascus's names: the `mindspore` package itself, and its historical paths."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

#: The release of MindSpore whose API this is. Libraries branch on it, as `mindspore.__version__`.
API_LEVEL = "2.7.1"

#: Each historical path, with what it stands for. Both are below `ascus`, which is itself "".
#: `old: "module"` is a module that re-exports that whole namespace; `old: "module:name"` is one object.
HISTORICAL = {
    "Callback": "train:Callback",
    "CheckpointConfig": "train:CheckpointConfig",
    "DynamicLossScaleManager": "amp:DynamicLossScaleManager",
    "FixedLossScaleManager": "amp:FixedLossScaleManager",
    "LossScaleManager": "amp:LossScaleManager",
    "build_train_network": "amp:build_train_network",
    "BackupAndRestore": "train:BackupAndRestore",
    "EarlyStopping": "train:EarlyStopping",
    "History": "train:History",
    "LambdaCallback": "train:LambdaCallback",
    "LearningRateScheduler": "train:LearningRateScheduler",
    "OnRequestExit": "train:OnRequestExit",
    "ReduceLROnPlateau": "train:ReduceLROnPlateau",
    "ConvertModelUtils": "train:ConvertModelUtils",
    "ConvertNetUtils": "train:ConvertNetUtils",
    "LossMonitor": "train:LossMonitor",
    "Model": "train:Model",
    "ModelCheckpoint": "train:ModelCheckpoint",
    "RunContext": "train:RunContext",
    "TimeMonitor": "train:TimeMonitor",
    "SummaryRecord": "train:SummaryRecord",
    "SummaryCollector": "train:SummaryCollector",
    "SummaryLandscape": "train:SummaryLandscape",
    "Profiler": "profiler:Profiler",
    "set_memory": "runtime:set_memory",
    "_c_expression": "_engine",
    "Layout": "parallel:Layout",
    "build_searched_strategy": "parallel:build_searched_strategy",
    "convert_checkpoint_by_rank": "parallel:convert_checkpoint_by_rank",
    "convert_checkpoints": "parallel:convert_checkpoints",
    "get_ckpt_path_with_strategy": "parallel:get_ckpt_path_with_strategy",
    "load_distributed_checkpoint": "parallel:load_distributed_checkpoint",
    "load_segmented_checkpoints": "parallel:load_segmented_checkpoints",
    "merge_pipeline_strategys": "parallel:merge_pipeline_strategys",
    "merge_sliced_parameter": "parallel:merge_sliced_parameter",
    "parameter_broadcast": "parallel:parameter_broadcast",
    "rank_list_for_transform": "parallel:rank_list_for_transform",
    "restore_group_info_list": "parallel:restore_group_info_list",
    "shard": "parallel:shard",
    "sync_pipeline_shared_parameters": "parallel:sync_pipeline_shared_parameters",
    "transform_checkpoint_by_rank": "parallel:transform_checkpoint_by_rank",
    "transform_checkpoints": "parallel:transform_checkpoints",
    "unified_safetensors": "parallel:unified_safetensors",
    "reshard": "parallel.function:reshard",
    "amp._auto_black_list": "amp._casting:lower_in_place",
    "boost.adasum": "boost",
    "boost.base": "boost",
    "boost.boost": "boost",
    "boost.boost_cell_wrapper": "boost",
    "boost.dim_reduce": "boost",
    "boost.group_loss_scale_manager": "boost",
    "boost.less_batch_normalization": "boost",
    "common": "",
    "common._grad_function": "",
    "common.api": "",
    "common.api._pynative_executor": "_engine:_pynative_executor",
    "common.dtype": "dtype",
    "common.generator": "",
    "common.initializer": "initializer",
    "common.np_dtype": "_np_dtype",
    "common.parameter": "",
    "common.seed": "",
    "common.sparse_tensor": "",
    "communication.management": "communication",
    "dataset.Implementation": "dataset._implementation:Implementation",
    "dataset.text.Implementation": "dataset._implementation:Implementation",
    "context.get_auto_parallel_context": ":get_auto_parallel_context",
    "context.get_ps_context": ":get_ps_context",
    "context.reset_auto_parallel_context": ":reset_auto_parallel_context",
    "context.reset_ps_context": ":reset_ps_context",
    "context.set_auto_parallel_context": ":set_auto_parallel_context",
    "context.set_ps_context": ":set_ps_context",
    "dataset.audio.transforms": "dataset.audio",
    "dataset.audio.utils": "dataset.audio",
    "dataset.engine": "dataset",
    "dataset.engine.config": "dataset.config",
    "dataset.engine.datasets": "dataset",
    "dataset.text.transforms": "dataset.text",
    "dataset.text.utils": "dataset.text",
    "dataset.transforms.c_transforms": "dataset.transforms",
    "dataset.transforms.py_transforms": "dataset.transforms",
    "dataset.transforms.py_transforms.Compose": "dataset.transforms._combinators:TupleCompose",
    "dataset.transforms.py_transforms.OneHotOp": "dataset.transforms._values:OneHotOp",
    "dataset.transforms.transforms": "dataset.transforms",
    "dataset.vision.c_transforms": "dataset.vision._on_arrays",
    "dataset.vision.c_transforms.Decode": "dataset.vision._older:ArrayDecode",
    "dataset.vision.py_transforms": "dataset.vision",
    "dataset.vision.py_transforms.Cutout": "dataset.vision._erase:Cutout",
    "dataset.vision.py_transforms.Decode": "dataset.vision._older:PillowDecode",
    "dataset.vision.py_transforms.Normalize": "dataset.vision._older:ChannelsFirstNormalize",
    "dataset.vision.py_transforms.NormalizePad": "dataset.vision._pixels:ChannelsFirstNormalizePad",
    "dataset.vision.transforms": "dataset.vision",
    "dataset.vision.utils": "dataset.vision",
    "device_context.ascend.device": "device_context.ascend",
    "device_context.ascend.op_debug": "device_context.ascend",
    "device_context.ascend.op_precision": "device_context.ascend",
    "device_context.ascend.op_tuning": "device_context.ascend",
    "device_context.cpu.device": "device_context.cpu",
    "device_context.cpu.op_tuning": "device_context.cpu",
    "device_context.gpu.device": "device_context.gpu",
    "device_context.gpu.op_precision": "device_context.gpu",
    "device_context.gpu.op_tuning": "device_context.gpu",
    "experimental.optim.optimizer": "experimental.optim",
    "mint.Tensor": ":Tensor",
    "mint.conv2d": "mint.nn.functional:conv2d",
    "mint.functional": "mint.nn.functional",
    "ms_class": ":jit_class",
    "ms_function": ":jit",
    "nn.Accuracy": "train:Accuracy",
    "nn.BleuScore": "train:BleuScore",
    "nn.ConfusionMatrix": "train:ConfusionMatrix",
    "nn.ConfusionMatrixMetric": "train:ConfusionMatrixMetric",
    "nn.CosineSimilarity": "train:CosineSimilarity",
    "nn.Dice": "train:Dice",
    "nn.F1": "train:F1",
    "nn.Fbeta": "train:Fbeta",
    "nn.HausdorffDistance": "train:HausdorffDistance",
    "nn.MAE": "train:MAE",
    "nn.MSE": "train:MSE",
    "nn.MeanSurfaceDistance": "train:MeanSurfaceDistance",
    "nn.OcclusionSensitivity": "train:OcclusionSensitivity",
    "nn.Perplexity": "train:Perplexity",
    "nn.Precision": "train:Precision",
    "nn.ROC": "train:ROC",
    "nn.Recall": "train:Recall",
    "nn.RootMeanSquareDistance": "train:RootMeanSquareDistance",
    "nn.auc": "train:auc",
    "nn.Loss": "train:Loss",
    "nn.Metric": "train:Metric",
    "nn.Top1CategoricalAccuracy": "train:Top1CategoricalAccuracy",
    "nn.Top5CategoricalAccuracy": "train:Top5CategoricalAccuracy",
    "nn.TopKCategoricalAccuracy": "train:TopKCategoricalAccuracy",
    "nn.AvgPool1dExt": "mint.nn:AvgPool1d",
    "nn.AvgPool2dExt": "mint.nn:AvgPool2d",
    "nn.AvgPool3dExt": "mint.nn:AvgPool3d",
    "nn.DropoutExt": "mint.nn:Dropout",
    "nn.Dropout2dExt": "mint.nn:Dropout2d",
    "nn.EmbeddingExt": "mint.nn:Embedding",
    "nn.L1LossExt": "mint.nn:L1Loss",
    "nn.LayerNormExt": "mint.nn:LayerNorm",
    "nn.LogSoftmaxExt": "mint.nn:LogSoftmax",
    "nn.MaxPool2dExt": "mint.nn:MaxPool2d",
    "nn.PReLUExt": "mint.nn:PReLU",
    "nn.GlobalBatchNorm": "nn._ranks:GlobalBatchNorm",
    "nn.LinSpace": "nn._math:LinSpace",
    "nn.Linear": "mint.nn:Linear",
    "nn.cell": "nn",
    "nn.dynamic_lr": "nn",
    "nn.get_metric_fn": "train:get_metric_fn",
    "nn.get_metrics": "train._metrics:get_metrics",
    "nn.grad": "nn",
    "nn.grad.cell_grad": "nn",
    "nn.layer": "nn",
    "nn.layer.activation": "nn",
    "nn.layer.basic": "nn",
    "nn.layer.channel_shuffle": "nn",
    "nn.layer.combined": "nn",
    "nn.layer.container": "nn",
    "nn.layer.conv": "nn",
    "nn.layer.dense": "nn",
    "nn.layer.embedding": "nn",
    "nn.layer.image": "nn",
    "nn.layer.math": "nn",
    "nn.layer.normalization": "nn",
    "nn.layer.padding": "nn",
    "nn.layer.pooling": "nn",
    "nn.layer.rnn_cells": "nn._recurrent_cells",
    "nn.layer.rnns": "nn",
    "nn.layer.transformer": "nn",
    "nn.learning_rate_schedule": "nn",
    "nn.loss": "nn",
    "nn.loss.loss": "nn",
    "nn.loss.loss._Loss": "nn:LossBase",
    "nn.metrics": "train",
    "nn.metrics.metric": "train",
    "nn.names": "train:names",
    "nn.optim": "nn",
    "nn.optim.adam": "nn",
    "nn.optim.momentum": "nn",
    "nn.optim.optimizer": "nn",
    "nn.optim.optimizer.opt_init_args_register": "nn._optimizer:opt_init_args_register",
    "nn.optim.ada_grad": "nn",
    "nn.optim.adadelta": "nn",
    "nn.optim.adafactor": "nn",
    "nn.optim.adamax": "nn",
    "nn.optim.asgd": "nn",
    "nn.optim.ftrl": "nn",
    "nn.optim.lamb": "nn",
    "nn.optim.lars": "nn",
    "nn.optim.lazyadam": "nn",
    "nn.optim.proximal_ada_grad": "nn",
    "nn.optim.rmsprop": "nn",
    "nn.optim.rprop": "nn",
    "nn.optim.sgd": "nn",
    "nn.rearrange_inputs": "train:rearrange_inputs",
    "nn.wrap": "nn",
    "nn.wrap.cell_wrapper": "nn",
    "nn.wrap.grad_reducer": "nn",
    "nn.wrap.loss_scale": "nn",
    "numpy.array_creations": "numpy",
    "numpy.array_ops": "numpy",
    "numpy.dtypes": "numpy",
    "numpy.logic_ops": "numpy",
    "numpy.math_ops": "numpy",
    "ops.Tensor": ":Tensor",
    "ops._grad": "ops._primitive",
    "ops._grad.grad_base": "ops._primitive",
    "ops._grad_experimental": "ops._primitive",
    "ops._grad_experimental.grad_base": "ops._primitive",
    "ops.auto_generate": "ops",
    "ops.auto_generate.adaptive_avg_pool1d": "mint.nn.functional:adaptive_avg_pool1d",
    "ops.auto_generate.avg_pool1d_ext": "mint.nn.functional:avg_pool1d",
    "ops.auto_generate.fold_ext": "mint.nn.functional:fold",
    "ops.auto_generate.unfold_ext": "mint.nn.functional:unfold",
    "ops.auto_generate.clone": "mint:clone",
    "ops.auto_generate.dot": "mint:dot",
    "ops.auto_generate.gen_ops_def": "ops",
    "ops.auto_generate.gen_ops_prim": "ops",
    "ops.auto_generate.kthvalue": "mint:kthvalue",
    "ops.bernoulli_ext": "mint:bernoulli",
    "ops.diff_ext": "mint:diff",
    "ops.functional_overload": "mint",
    "ops.composite": "ops",
    "ops.composite.base": "ops",
    "ops.composite.math_ops": "ops",
    "ops.function": "ops",
    "ops.function.array_func": "ops",
    "ops.function.clip_func": "ops",
    "ops.function.debug_func": "ops",
    "ops.function.fft_func": "ops",
    "ops.function.image_func": "ops",
    "ops.function.linalg_func": "ops",
    "ops.function.math_func": "ops",
    "ops.function.nn_func": "ops",
    "ops.function.nn_func._check_attn_mask_shape": "ops._attention_steps:check_attention_mask",
    "ops.function.nn_func._check_kpm_shape": "ops._attention_steps:check_padding_mask",
    "ops.function.nn_func._check_qkv_shape": "ops._attention_steps:is_batched",
    "ops.function.nn_func._in_projection": "ops._attention_steps:project",
    "ops.function.nn_func._in_projection_packed": "ops._attention_steps:project_packed",
    "ops.function.nn_func._inner_dropout": "ops:dropout",
    "ops.function.nn_func._inner_pad": "ops._attention_steps:pad_with",
    "ops.function.nn_func.linear": "ops._multi_head:linear",
    "ops.function.nn_func.multi_head_attention_forward": "ops._multi_head:multi_head_attention_forward",
    "ops.function.nn_func.avg_pool2d_ext": "mint.nn.functional:avg_pool2d",
    "ops.function.nn_func.batch_norm_ext": "mint.nn.functional:batch_norm",
    "ops.function.nn_func.max_pool2d_ext": "mint.nn.functional:max_pool2d",
    "ops.function.other_func": "ops",
    "ops.function.parameter_func": "ops",
    "ops.adaptive_avg_pool2d_ext": "ops:adaptive_avg_pool2d",
    "ops.function.random_func": "ops",
    "ops.function.sparse_func": "ops",
    "ops.function.sparse_unary_func": "ops",
    "ops.function.spectral_func": "ops",
    "ops.function.vmap_func": "ops",
    "ops.functional": "ops",
    "ops.ms_kernel": "ops:kernel",
    "ops.operations": "ops",
    "ops.operations._csr_ops": "ops",
    "ops.operations.array_ops": "ops",
    "ops.operations.comm_ops": "ops",
    "ops.operations.control_ops": "ops",
    "ops.operations.custom_ops": "ops",
    "ops.operations.debug_ops": "ops",
    "ops.operations.image_ops": "ops",
    "ops.operations.inner_ops": "ops",
    "ops.operations.linalg_ops": "ops",
    "ops.operations.manually_defined": "ops",
    "ops.operations.math_ops": "ops",
    "ops.operations.nn_ops": "ops",
    "ops.operations.other_ops": "ops",
    "ops.operations.random_ops": "ops",
    "ops.operations.sparse_ops": "ops",
    "ops.operations.spectral_ops": "ops",
    "ops.prim_arg_register": "ops:prim_attr_register",
    "ops.primitive": "ops",
    "ops.primitive._primexpr": ":constexpr",
    "ops.reshape_": "ops:reshape",
    "ops.shape_": "ops:shape",
    "ops.tensor_range": "ops:range",
    "profiler.common": "profiler",
    "profiler.common.constant": "profiler",
    "profiler.dynamic_profiler": "profiler",
    "profiler.experimental_config": "profiler",
    "profiler.profiler": "profiler",
    "profiler.profiling": "profiler",
    "train.build_searched_strategy": "parallel:build_searched_strategy",
    "train.get_ckpt_path_with_strategy": "parallel:get_ckpt_path_with_strategy",
    "train.load_distributed_checkpoint": "parallel:load_distributed_checkpoint",
    "train.merge_sliced_parameter": "parallel:merge_sliced_parameter",
    "train.restore_group_info_list": "parallel:restore_group_info_list",
    "train.DynamicLossScaleManager": "amp:DynamicLossScaleManager",
    "train.FixedLossScaleManager": "amp:FixedLossScaleManager",
    "train.LossScaleManager": "amp:LossScaleManager",
    "train.build_train_network": "amp:build_train_network",
    "train.amp": "amp",
    "train.dataset_helper": "train",
    "train.loss_scale_manager": "amp",
    "train.callback": "train",
    "train.callback._InternalCallbackParam": "train._callback:RunState",
    "train.metrics": "train",
    "train.metrics.metric": "train",
    "train.model": "train",
    "train.model.ParallelMode": "context:ParallelMode",
    "train.summary": "train",
    "train.summary.summary_record": "train",
    "train.serialization": "",
    "train.serialization._load_dismatch_prefix_params": "_serialization.restore:load_prefixed",
    "train.serialization._update_param": "_serialization.restore:load_parameter",
    "train.serialization.context": "context",
    "train.train_thor": "train",
    "train.train_thor.convert_utils": "train",
    "train.train_thor.dataset_helper": "train",
    "train.train_thor.dataset_helper.DatasetHelper": "train._thor:ThorDatasetHelper",
    "utils.dlpack": "utils",
}

#: Historical modules that only `import` reaches, as the attribute at their path (or above it) is a function.
SHADOWED = {
    "common.lazy_inline": "",
    "common.mutable": "",
    "common.recompute": "",
    "common.tensor": "",
    "ops.function.grad": "ops",
    "ops.function.grad.grad_func": "ops",
    "ops.op_info_register": "ops",
    "profiler.mstx": "profiler",
    "profiler.schedule": "profiler",
    "scipy.optimize.line_search": "scipy.optimize",
    "scipy.optimize.linear_sum_assignment": "scipy.optimize",
    "scipy.optimize.minimize": "scipy.optimize",
}


def _row(path: str) -> str | None:
    """What the table holds for a full dotted path."""
    package, _, below = path.partition(".")
    return HISTORICAL.get(below) if package == "ascus" else None


def _full(module: str) -> str:
    return f"ascus.{module}" if module else "ascus"


def _resolve(path: str, row: str) -> Any:
    module, _, name = row.partition(":")
    return getattr(import_module(_full(module)), name) if name else import_module(path)


def add_historical_names(package: str) -> None:
    """Makes the rows below `package` attributes of it. A package that has any calls this last of all."""
    namespace = vars(sys.modules[package])
    own_lookup = namespace.get("__getattr__")

    def lookup(name: str) -> Any:
        path = f"{package}.{name}"
        if (row := _row(path)) is not None:
            return namespace.setdefault(name, _resolve(path, row))
        if own_lookup is None:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return own_lookup(name)

    namespace["__getattr__"] = lookup


class _ReExport:
    """Loads a module that offers every name of the module `source`, and has the given attributes itself."""

    def __init__(self, source: str, **attributes: object) -> None:
        self._source = source
        self._attributes = attributes

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = import_module(self._source)
        namespace = vars(module)

        def lookup(name: str) -> Any:
            return namespace.setdefault(name, getattr(source, name))

        namespace.update(self._attributes, __doc__=source.__doc__, __getattr__=lookup)
        namespace["__dir__"] = lambda: dir(source)
        add_historical_names(module.__name__)


class _Alias:
    """Loads the very module `source` under a second name."""

    def __init__(self, source: str) -> None:
        self._source = source

    def create_module(self, spec: ModuleSpec) -> None:
        # Returning the source here would let the import system overwrite its `__spec__`.
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(self._source)


class _Unbound:
    """Loads a module as `loader` does, but leaves its parent's attribute of that name as it is."""

    def __init__(self, loader: Any) -> None:
        self.create_module, self._loader = loader.create_module, loader

    def exec_module(self, module: ModuleType) -> None:
        parent, _, child = module.__name__.rpartition(".")
        self._loader.exec_module(module)

        # The import system's last step is to assign that attribute, and it has no way to be told not to.
        class SkipsOnce(ModuleType):
            def __setattr__(self, name: str, value: object) -> None:
                super().__setattr__(*(("__class__", ModuleType) if name == child else (name, value)))

        sys.modules[parent].__class__ = SkipsOnce


def _spec(name: str, loader: Any) -> ModuleSpec:
    if name.partition(".")[2] in SHADOWED:
        loader = _Unbound(loader)
    return ModuleSpec(name, loader, origin="ascus", is_package=True)


def mindspore_spec() -> ModuleSpec:
    """How to import Ascus as `mindspore`."""
    return _spec("mindspore", _ReExport("ascus", __version__=API_LEVEL))


def _is_ours(module: ModuleType | None) -> bool:
    return isinstance(getattr(module, "__loader__", None), _ReExport)


class _Finder:
    """Finds the table's modules, and what lies below `mindspore` where that is Ascus."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.startswith("mindspore.") and _is_ours(sys.modules.get("mindspore")):
            from importlib.util import find_spec

            source = "ascus" + name.removeprefix("mindspore")
            return _spec(name, _Alias(source)) if find_spec(source) else None
        row = SHADOWED.get(name.removeprefix("ascus."), _row(name)) if name.startswith("ascus.") else None
        if row is None or ":" in row:
            return None
        has_only_moved = name.rpartition(".")[2] == row.rpartition(".")[2]
        return _spec(name, _Alias(_full(row)) if has_only_moved else _ReExport(_full(row)))


# Ahead of the path finder, which would load `mindspore.nn._cell` from its file a second time.
sys.meta_path.insert(0, _Finder)
