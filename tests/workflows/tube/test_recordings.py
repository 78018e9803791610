from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.signal

from acoubench.harness.errors import InputError
from acoubench.workflows.tube.recordings import read_recording

SAMPLE_RATE = 8000
DELAYS = np.arange(4)


@pytest.fixture
def signals(tmp_path, monkeypatch):
    """Noise that reaches each microphone one sample after the previous one."""
    monkeypatch.chdir(tmp_path)
    noise = np.random.default_rng(0).normal(size=40_000)
    return np.array([np.roll(noise, delay) for delay in DELAYS])


@pytest.mark.parametrize("name", ["a.wav", "a.csv", "a.npy", "a.mat"])
def test_time_signals_get_advice_on_transfer_functions(signals, name):
    scipy.io.wavfile.write("a.wav", SAMPLE_RATE, signals.T[:100])
    pd.DataFrame(signals.T[:100]).add_prefix("mic").to_csv("a.csv", index_label="time (s)")
    np.save("a.npy", signals[:, :100].T)
    scipy.io.savemat("a.mat", {"p": signals[:, :100], "fs": SAMPLE_RATE, "t": np.arange(100)})
    with pytest.raises(InputError, match=r"(?s)needs transfer functions.*scipy.signal.csd"):
        read_recording(name)


def test_advised_code_gives_the_transfer_functions(signals):
    with pytest.raises(InputError) as error:
        read_recording("a.wav")
    code = "\n".join(line.strip() for line in str(error.value).splitlines() if line[0] == " ")
    exec(code, {"scipy": scipy, "pandas": pd, "p": signals, "fs": SAMPLE_RATE})
    recording = read_recording("load_a.csv")
    # With exp(+jωt), a delay τ multiplies by exp(−jωτ).
    expected = np.exp(-2j * np.pi * np.outer(DELAYS, recording.frequencies) / SAMPLE_RATE)
    actual = [recording.functions[microphone, ""] for microphone in range(1, 5)]
    np.testing.assert_allclose(actual, expected, atol=0.02)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_recording_is_read_like_other_tables(signals, reference_data, encoding):
    clean = reference_data / "inputs/tube_clean.csv"
    table = pd.read_csv(clean).rename(columns={"frequency_hz": "Frequency\n(Hz)"})
    lines = table.to_csv(sep=";", decimal=",").splitlines()
    Path("a.csv").write_text("\n".join(["At 20 °C", *lines[:3], "# resumed", *lines[3:]]), encoding)
    actual, expected = read_recording("a.csv"), read_recording(clean)
    np.testing.assert_array_equal(actual.frequencies, expected.frequencies)
    np.testing.assert_equal(actual.functions, expected.functions)
