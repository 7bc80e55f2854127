"""Every page of MindSpore's Programming Guide, with the tests or the example that do what it describes."""

import ast

import pytest

from tests.conftest import ROOT


def in_file(path, *names):
    return [f"tests/{path}::test_{name}" for name in names]


def chapter(name, *pages):
    """Pages that have a test of their own name, and need no other."""
    return {page: in_file(f"guide/test_{name}.py", page) for page in pages}


def with_more(name, page, *others):
    return {page: chapter(name, page)[page] + [test for tests in others for test in tests]}


CPP_INFERENCE = in_file("export/test_cpp.py", "the_api", "the_example_classifies_an_image_as_python_does")

PAGES = {
    **with_more(
        "spellings", "spellings", in_file("guide/test_spellings.py", "an_older_path_leads_to_the_same_object")
    ),
    **chapter("overview", "architecture", "api_structure"),
    "linear_regression": in_file("guide/test_linear_regression.py", "one_epoch_finds_the_line"),
    "quick_start": in_file("guide/test_quick_start.py", "train_save_reload_and_predict"),
    # Basic concepts
    **chapter("basic_concepts", "dtype", "tensor", "operators_usage", "operators_classification"),
    **chapter("basic_concepts", "frame_operators", "cell", "numpy"),
    **with_more(
        "basic_concepts",
        "custom_operator",
        in_file("custom/test_primitives.py", "a_module_with_an_ascend_kernel_can_be_imported"),
        in_file("custom/test_aot.py", "transforms"),
    ),
    **with_more(
        "basic_concepts",
        "context",
        in_file("guide/test_basic_concepts.py", "context_profiling_options"),
        in_file("observing/test_printing.py", "print_file_path"),
    ),
    # Data pipeline
    **chapter("data_pipeline", "load_dataset_image", "load_dataset_text", "sampler", "convert_dataset"),
    **chapter("data_pipeline", "pipeline_common", "augmentation", "eager", "auto_augmentation"),
    **with_more(
        "data_pipeline",
        "dataset_loading",
        in_file("dataset/test_cifar.py", "cifar10", "cifar100"),
        in_file("dataset/test_corpora.py", "rows"),
        in_file("dataset/test_text_sources.py", "every_reader_takes_every_way_of_saving"),
        in_file(
            "mindrecord/test_tfrecord.py", "a_schema_gives_types_and_shapes", "a_schema_file_limits_the_rows"
        ),
    ),
    **with_more(
        "data_pipeline",
        "dataset_conversion",
        in_file("mindrecord/test_converters.py", "cifar10", "imagenet", "csv", "tfrecord"),
    ),
    **with_more("data_pipeline", "tokenizer", in_file("dataset/test_text.py", "results")),
    "cache": in_file(
        "dataset/test_cache.py",
        "both_commands_are_installed",
        "sessions_are_listed_and_destroyed",
        "processes_share_a_session",
        "each_row_is_computed_once_whatever_the_sampler",
        "rows_beyond_the_size_spill_or_are_computed_again",
        "what_cannot_be_cached",
    ),
    # Building networks
    **chapter("building_networks", "initializer", "parameter", "layer", "custom_net", "loss", "optim"),
    **chapter("building_networks", "withlosscell", "trainonestepcell"),
    # Training
    **chapter("training", "run", "callback", "load_model_for_inference_and_transfer"),
    **with_more(
        "training", "save_model", in_file("export/test_mindir.py", "encryption_and_external_weights")
    ),
    **with_more("training", "train", in_file("guide/test_training.py", "train_by_sink_size")),
    # Inference
    **chapter("inference", "multi_platform_inference", "multi_platform_inference_cpu"),
    "multi_platform_inference_gpu": in_file("export/test_networks.py", "one_export_serves_two_batch_sizes"),
    "multi_platform_inference_ascend_910": CPP_INFERENCE,
    "multi_platform_inference_ascend_310_mindir": CPP_INFERENCE,
    # Distributed training
    **with_more(
        "distributed_training",
        "distributed_training",
        in_file("distributed/test_checkpoints.py", "each_rank_resumes_from_its_own_file"),
        in_file("distributed/test_collectives.py", "parameter_broadcast_spares_what_is_layerwise_parallel"),
    ),
    "distributed_training_ascend": in_file(
        "distributed/test_launching.py", "the_variables_of_other_launchers"
    ),
    "distributed_training_gpu": in_file("distributed/test_launching.py", "mpirun"),
    **with_more(
        "distributed_training",
        "auto_parallel",
        in_file("distributed/test_training.py", "the_context_divides_too"),
    ),
    **chapter("distributed_training", "apply_pipeline_parallel", "apply_host_device_training"),
    "apply_parameter_server_training": in_file(
        "distributed/test_servers.py", "two_workers_and_two_servers_follow_one_process"
    ),
    **with_more(
        "distributed_training",
        "save_load_model_hybrid_parallel",
        in_file("distributed/test_checkpoints.py", "merge_sliced_parameter"),
    ),
    "distributed_inference": in_file(
        "distributed/test_checkpoints.py",
        "ranks_predict_and_export_their_shares",
        "load_distributed_checkpoint",
        "model_trains_and_saves_a_divided_network",
    ),
    # Debugging
    **chapter("debugging", "debug_in_pynative_mode", "evaluate_the_model_during_training"),
    "dump_in_graph_mode": in_file(
        "observing/test_dump.py",
        "chosen_steps_are_dumped_and_training_is_unchanged",
        "the_variables_turn_it_on",
        "only_overflows_or_the_inputs_of_a_failure",
    )
    + in_file("graph/test_reports.py", "saved_graphs_show_fusion_branches_and_source_lines"),
    **with_more(
        "debugging",
        "custom_debugging_info",
        in_file("observing/test_health.py", "the_recorder_writes_the_graphs_of_a_run_that_fails"),
        in_file("train/test_log.py", "the_log_can_go_to_a_file"),
    ),
    "incremental_operator_build": in_file(
        "gpu/test_compiling.py", "a_later_run_compiles_only_what_is_missing_or_damaged"
    ),
    # Performance
    **chapter(
        "performance", "optimize_data_processing", "enable_mixed_precision", "enable_graph_kernel_fusion"
    ),
    **with_more(
        "performance",
        "apply_gradient_accumulation",
        in_file("guide/test_performance.py", "apply_gradient_accumulation_by_alternating_graphs"),
        in_file("train/test_amp.py", "a_subclass_writes_its_own_step"),
    ),
    **with_more(
        "performance",
        "apply_quantization_aware_training",
        in_file("export/test_quantization.py", "layers_that_are_written_by_hand_export_as_integers"),
    ),
    "apply_post_training_quantization": in_file(
        "export/test_quantization.py",
        "a_quantized_network_is_small_and_close_in_both_formats",
        "either_method_costs_under_a_point_on_fashion_mnist",
    ),
    # Applications
    "cv_resnet50": ["examples/resnet.py"],
    "cv_resnet50_second_order_optimizer": ["examples/resnet.py"],
    "cv_mobilenetv2_fine_tune": ["examples/fine_tune.py"],
    "nlp_sentimentnet": ["examples/sentiment.py"],
    "nlp_bert_poetry": ["examples/verse.py"],
    "nlp_tprr": ["examples/answer.py"],
    "hpc_gomo": ["examples/ocean.py"],
    "hpc_sponge": ["examples/molecules.py"],
    "use_on_the_cloud": ["examples/cloud/train.py"],
    # These have nothing to run: links to videos, a list of models, and the use of Huawei's own converter.
    "quick_video": [],
    "load_dataset_networks": [],
    "multi_platform_inference_ascend_310_air": [],
}


@pytest.mark.parametrize("page", [page for page, covering in PAGES.items() if covering])
def test_what_covers_a_page_exists(page):
    for entry in PAGES[page]:
        path, _, function = entry.partition("::")
        assert (ROOT / path).is_file(), entry
        if function:
            body = ast.parse((ROOT / path).read_text(encoding="utf-8")).body
            assert function in {node.name for node in body if isinstance(node, ast.FunctionDef)}, entry
