from argparse import Namespace
from importlib import import_module
from unittest.mock import Mock

from tests.helpers import ROOT


def test_exports_to_each_directory_without_a_model_spec(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools/benchmark")
    workload = import_module("workload")
    monkeypatch.setattr(workload, "export_model", export_model := Mock())
    (tmp_path / "int8").mkdir()
    (tmp_path / "int8/model.json").write_text("{}")
    (tmp_path / "onnx").mkdir()  # an interrupted export can leave its directory
    directories = workload.ensure_exports(
        Namespace(model="model", exports=tmp_path), "int8", "onnx", "paddle"
    )
    assert directories == {name: tmp_path / name for name in ("int8", "onnx", "paddle")}
    assert [call.args[1] for call in export_model.call_args_list] == [tmp_path / "onnx", tmp_path / "paddle"]
