from dataclasses import replace

from acoubench import build_leaderboard


def test_row_omits_seeds_that_observed_another_version_of_an_input(add_summary, results):
    observed_by_seed = [
        {"/scale.py": "old"},
        {"/scale.py": "new", "/fold1.npy": "a"},
        {"/scale.py": "new", "/fold2.npy": "b"},
    ]
    for seed, observed in enumerate(observed_by_seed):
        record = replace(add_summary("model", seed=seed), observed_inputs=observed)
        record.path.write_bytes(record.to_json())
    row = build_leaderboard(results).tables[0]["model"]
    assert ([job.seed for job in row.jobs], row.outdated_seeds) == ([1, 2], [0])
