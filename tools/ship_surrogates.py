"""Copy the fitted models of a run to their datasets' recipe directory, where `design` finds them.

acoubench run surrogates --out DIR && python tools/ship_surrogates.py DIR
"""

import sys
from pathlib import Path

from acoubench.datasets.registered import RegisteredDataset
from acoubench.harness.files import atomic
from acoubench.records.fitted_model import FILE_NAME
from acoubench.records.model_file import decode_model_file, encode_model_file
from acoubench.workflows.design.source_loading import SURROGATE_SUFFIX

MAX_DESIGN_VALUES = 60_000  # `design` uses the training designs only as starting points

paths = sorted(Path(sys.argv[1]).rglob(FILE_NAME))
models = [decode_model_file(path.read_bytes(), path) for path in paths]
if not paths or len({header.metadata.dataset for header, _ in models}) < len(paths):
    sys.exit(f"{sys.argv[1]} must hold one fitted model per dataset, as `run surrogates` writes.")

for header, arrays in models:
    metadata, designs = header.metadata, arrays["train/designs"]
    if "train/spectra" not in arrays:  # a model that is refitted on loading needs all its designs
        arrays["train/designs"] = designs[: MAX_DESIGN_VALUES // designs.shape[1]]
    target = RegisteredDataset.find(metadata.dataset).recipe_path.with_suffix(SURROGATE_SUFFIX)
    with atomic(target) as temporary:
        temporary.write_bytes(encode_model_file(header, arrays))
    megabytes = target.stat().st_size / 1e6
    print(f"{target}: {megabytes:.2f} MB, held-out MAE {metadata.held_out_mae:.3f} {metadata.unit}")
