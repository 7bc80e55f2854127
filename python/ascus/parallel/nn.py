"""Cells that run a network on micro-batches."""

from ascus.nn._pipelines import GradAccumulationCell as GradAccumulation
from ascus.nn._pipelines import MicroBatchInterleaved, PipelineGradReducer
from ascus.nn._pipelines import PipelineCell as Pipeline

__all__ = ["GradAccumulation", "MicroBatchInterleaved", "Pipeline", "PipelineGradReducer"]
