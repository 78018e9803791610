import acoubench


def test_solvers_are_scored_against_converged_spectra(tmp_path):
    (suite := tmp_path / "suite.toml").write_text(
        'task = "solvers"\ndataset = "ring-maze-reference"\nmodels = ["*", "modal"]\ndesigns = 3'
    )
    rows = acoubench.run(suite, out=tmp_path / "out", jobs=1).rows
    scores = {row.subject["model"]: row.result["scores"] for row in rows}
    assert scores.keys() == {"fem", "tmm"}
    assert scores["fem"]["mae"] < 0.1 < scores["tmm"]["mae"] < 0.5
    assert scores["fem"]["predict_ms"] > 0
