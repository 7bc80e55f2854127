"""Applying the methods that a level or a configuration asks for."""

import os
from typing import Any

import numpy as np

from ascus import _arguments, nn
from ascus._tensor import Tensor
from ascus.boost._fewer_norms import LessBN
from ascus.boost._regrouping import OptimizerProcess, ParameterProcess
from ascus.boost._settings import _SWITCHES, Config, Settings
from ascus.boost._subspace import principal_directions
from ascus.boost.grad_freeze import GradientFreeze


class AutoBoost:
    """O1 is `LessBN` and `GradientFreeze`, and O2 adds `AdaSum`. `boost_config_dict` may choose others."""

    def __init__(self, level: str = "O0", boost_config_dict: Config = "") -> None:
        self._settings = Settings(level, boost_config_dict)
        self.level, self.boost_config_dict = level, boost_config_dict
        self.boost_config = {name: name in self._settings.switches for name in _SWITCHES}

    def network_auto_process_train(self, network: nn.Cell, optimizer: nn.Optimizer) -> tuple[nn.Cell, Any]:
        """The network and the optimizer for `BoostTrainOneStepCell`, which applies the other methods."""
        settings = self._settings
        result: Any = optimizer
        if self.boost_config["less_bn"]:
            untrained = set(map(id, network.get_parameters())) - set(map(id, optimizer.parameters))
            network = self.network_auto_process_eval(network)
            result = self._rebuilt(optimizer, network, untrained)
        if (points := settings["common"]["gradient_split_groups"]) is not None:
            ParameterProcess().assign_parameter_group(list(result.parameters), points)
        if self.boost_config["grad_freeze"]:
            network, result = GradientFreeze(**settings["grad_freeze"]).freeze_generate(network, result)
        if self.boost_config["dim_reduce"]:
            result._pca_matrix = self._pca_matrix(result)
        result._boost_settings = settings
        return network, result

    def network_auto_process_eval(self, network: nn.Cell) -> nn.Cell:
        """The network, changed as it is for training."""
        return (
            LessBN(network, self._settings["less_bn"]["fn_flag"]) if self.boost_config["less_bn"] else network
        )

    def _rebuilt(self, optimizer: nn.Optimizer, network: nn.Cell, untrained: set[int]) -> nn.Optimizer:
        """An optimizer like this one, for the Parameters that the network has now."""
        weights = [weight for weight in network.trainable_params() if id(weight) not in untrained]
        process = OptimizerProcess(optimizer)
        groups: Any = process.origin_params
        process.origin_params = (
            ParameterProcess.generate_group_params(weights, groups) if optimizer.is_group else weights
        )
        if _arguments.flag("boost", "gc_flag", self._settings["less_bn"]["gc_flag"]):
            process = OptimizerProcess(process.generate_new_optimizer())
            process.add_grad_centralization(network)
        return process.generate_new_optimizer()

    def _pca_matrix(self, optimizer: nn.Optimizer) -> Tensor:
        """Read from `pca_mat_path`, or else found from `weight_load_dir` and kept at that path."""
        settings = self._settings["dim_reduce"]
        path, folder = settings["pca_mat_path"], settings["weight_load_dir"]
        if path is not None and os.path.exists(path):
            return Tensor(np.load(path))
        if folder is None:
            raise ValueError(
                "boost: dim_reduce needs a .npy file at pca_mat_path, or checkpoints in weight_load_dir"
            )
        matrix = principal_directions(folder, optimizer.parameters, settings["n_components"])
        if path is not None:
            with open(path, "wb") as file:
                np.save(file, matrix.asnumpy())
        return matrix
