import pickle
import pickletools
from pathlib import Path, PureWindowsPath

from acoubench.harness.execution.code import CodeFingerprint, FileSet
from acoubench.harness.execution.file_transfer import (
    pack_context,
    restore_input_names,
    unpack_context,
)
from acoubench.harness.execution.job import Context
from acoubench.harness.execution.record import Record


def make_context(directory, settings):
    paths = {"config": directory / "setup/solver.toml", "model": directory / "meshes/part.mph"}
    code = CodeFingerprint(files={name: FileSet.from_file(path) for name, path in paths.items()})
    record = Record(directory / "fit.json", "key", "ok", files={"state": ""})
    inputs = {"dataset": directory / "data.nc"}
    return Context(settings, inputs, {"fit": record}, directory / ".checkpoint", code=code)


def test_packed_context_holds_no_path_class_of_one_operating_system(tmp_path):
    content, _ = pack_context(make_context(tmp_path, {"path": PureWindowsPath(r"a\b")}))
    texts = " ".join(str(argument) for _, argument, _ in pickletools.genops(content))
    assert "WindowsPath" not in texts
    assert "PosixPath" not in texts
    forwarded = pickle.dumps(unpack_context(content, tmp_path, tmp_path))
    assert pickle.loads(forwarded).settings == {"path": Path("a/b")}


def test_copies_keep_their_relative_paths_and_map_back_to_the_originals(tmp_path):
    content, files = pack_context(make_context(tmp_path, {}))
    context = unpack_context(content, node := tmp_path / "node", node)
    config, model = (file_set.main_path for file_set in context.code.files.values())
    assert config.parents[1] / "meshes/part.mph" == model
    assert files[model.relative_to(node).as_posix()] == tmp_path / "meshes/part.mph"
    assert restore_input_names({str(model): "digest"}, node) == {
        str(tmp_path / "meshes/part.mph"): "digest"
    }
