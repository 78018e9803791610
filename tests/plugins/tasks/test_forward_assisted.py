import numpy as np
import pytest

import acoubench


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    directory = tmp_path_factory.mktemp("assisted")
    (directory / "suite.toml").write_text(
        'dataset = "ring-maze-lossy"\nsplit = "train-100"\nprotocol = "quick"\n'
        '[[table]]\nassistant = "tmm"\nmodels = ["solver-only", "solver-corrected[steps=300]"]\n'
        '[[table]]\nmodels = ["solver-only"]'
    )
    return acoubench.run(directory / "suite.toml", out=directory / "out", jobs=1).rows


def test_correction_improves_on_the_solver_and_its_calls_are_counted(rows):
    untrained, corrected = (row.result["scores"] for row in rows[:2])
    assert corrected["mae"] < 0.7 * untrained["mae"] < 0.2
    assert (untrained["solver_calls"], corrected["solver_calls"]) == (0, 112)


def test_only_an_assisted_table_provides_a_solver(rows):
    assert [row.subject["track"] for row in rows[1:]] == ["physics-assisted by tmm", ""]
    assert rows[2].status == "unavailable"


def test_stored_model_is_loaded_with_its_assistant(rows):
    predicted = acoubench.predict(rows[0].path.parents[1] / "tmm", {"d": 1.1})
    solved = acoubench.simulate("ring-maze[losses=true]", {"d": 1.1}, solver="tmm")
    np.testing.assert_allclose(predicted.spectra, solved.tl)
