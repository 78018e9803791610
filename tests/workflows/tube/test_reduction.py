"""Synthetic recordings propagate p and u through known layers, starting at the termination."""

import shlex
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from acoubench.cli import main
from acoubench.harness.errors import InputError
from acoubench.io.tables.curves import read_curve
from acoubench.workflows.simulate import simulate
from acoubench.workflows.tube import Tube, reduce_tube
from acoubench.workflows.tube.diagnostics import compute_condition_number
from acoubench.workflows.tube.waves import (
    compute_transfer_matrix,
    compute_transmission_loss,
    decompose_waves,
)

TUBE = Tube(l1=150, s1=50, l2=260, s2=70, thickness=60, diameter=100, temperature=23, pressure=98)
GEOMETRY = "--l1 150 --s1 50 --l2 260 --s2 70 --thickness 60 --diameter 100 --temperature 23"
FREQUENCIES = np.arange(20.0, 2400, 20)
SOUND_SPEED = 20.047 * np.sqrt(296.15)
IMPEDANCE = 1.290 * 98 / 101.325 * 273.15 / 296.15 * SOUND_SPEED
OMEGA = 2 * np.pi * FREQUENCIES


def make_layer(thickness_mm, slowness=1.0, impedance=IMPEDANCE):
    angle = OMEGA / SOUND_SPEED * slowness * thickness_mm / 1000
    cos, sin = np.cos(angle), 1j * np.sin(angle)
    return np.moveaxis([[cos, impedance * sin], [sin / impedance, cos]], -1, 0)


def make_sheet(impedance):
    return np.eye(2) + np.multiply.outer(impedance, [[0, 1], [0, 0]])


def make_foam(thickness_mm):
    return make_layer(thickness_mm, 1.4 - 0.3j, IMPEDANCE * (1.5 - 0.2j))


ASYMMETRIC = (
    make_sheet(0.8j * OMEGA) @ make_foam(35) @ make_layer(25) @ make_sheet(0.1j * OMEGA + 300)
)
SYMMETRIC = make_foam(30) @ make_sheet(0.5j * OMEGA) @ make_foam(30)


def compute_anechoic_tl(specimen):
    p, u = (specimen @ [1, 1 / IMPEDANCE]).T
    return 20 * np.log10(np.abs(p + IMPEDANCE * u) / 2)


def make_recording(specimen, gains=(1, 1, 1, 1), terminations=(1.2 + 0.1j, 9 - 4j)):
    columns = {"frequency_hz": FREQUENCIES}
    for load, termination in zip("ab", terminations, strict=True):
        fourth = make_layer(90)
        third = make_layer(TUBE.s2) @ fourth
        second = make_layer(TUBE.l1) @ specimen @ make_layer(TUBE.l2 - TUBE.thickness) @ third
        chains = [make_layer(TUBE.s1) @ second, second, third, fourth]
        pressures = [chain[:, 0] @ [termination * IMPEDANCE, 1] for chain in chains]
        for n, (pressure, gain) in enumerate(zip(pressures, gains, strict=True), 1):
            columns[f"H{n}{load}"] = gain * pressure / pressures[0]
    return pd.DataFrame(columns)


def split_complex_columns(table):
    parts = {"re": np.real, "im": np.imag}
    columns = {f"{name}_{p}": parts[p](table[name]) for name in table.columns[1:] for p in parts}
    return table.iloc[:, :1].assign(**columns)


def write_table(table, name="h.csv", **options):
    table.to_csv(name, index=False, **options)
    return name


def assert_exact_tl(measurement, specimen):
    assert measurement.valid.sum() == 95
    error = (measurement.tl - compute_anechoic_tl(specimen))[measurement.valid]
    assert np.abs(error).max() < 1e-6


@pytest.fixture(autouse=True)
def _change_to_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_two_loads_recover_an_asymmetric_stack():
    measurement = reduce_tube(
        write_table(split_complex_columns(make_recording(ASYMMETRIC)), sep=";", decimal=","), TUBE
    )
    assert_exact_tl(measurement, ASYMMETRIC)
    np.testing.assert_allclose(measurement.matrix, ASYMMETRIC, rtol=1e-7)


def test_one_load_is_correct_only_for_a_symmetric_specimen():
    assert_exact_tl(
        reduce_tube(write_table(make_recording(SYMMETRIC)), TUBE, one_load=True), SYMMETRIC
    )
    asymmetric = reduce_tube(write_table(make_recording(ASYMMETRIC)), TUBE, one_load=True)
    assert np.abs(asymmetric.tl - compute_anechoic_tl(ASYMMETRIC))[asymmetric.valid].max() > 0.1


def test_one_file_per_load_is_read_in_decibels_and_degrees():
    table, files = make_recording(ASYMMETRIC), []
    for load in "ab":
        columns = {"f (kHz)": FREQUENCIES / 1000}
        for n in range(1, 5):
            columns[f"H{n} mag (dB)"] = 20 * np.log10(np.abs(table[f"H{n}{load}"]))
            columns[f"H{n} phase (deg)"] = np.angle(table[f"H{n}{load}"], deg=True)
        files.append(write_table(pd.DataFrame(columns), f"{load}.csv"))
    assert_exact_tl(reduce_tube(files[0], TUBE, second_load=files[1]), ASYMMETRIC)


def test_switch_calibration_removes_the_microphones_mismatch():
    gains = [1, 1.1 * np.exp(1e-5j * OMEGA), 0.8 * np.exp(-0.4j), -1j * np.exp(0.3j)]
    empty, columns = make_recording(make_layer(TUBE.thickness)), {"frequency_hz": FREQUENCIES}
    for n in (2, 3, 4):
        columns[f"H{n}_direct"] = gains[n - 1] * empty[f"H{n}a"]
        columns[f"H{n}_switched"] = gains[n - 1] / empty[f"H{n}a"]
    path, switched = (
        write_table(make_recording(ASYMMETRIC, gains)),
        write_table(pd.DataFrame(columns), "c.csv"),
    )
    assert_exact_tl(reduce_tube(path, TUBE, calibration=switched), ASYMMETRIC)
    write_table(pd.DataFrame(columns).drop(columns="H3_switched"), "c.csv")
    with pytest.raises(InputError, match="no H3_switched"):
        reduce_tube(path, TUBE, calibration=switched)


def test_opposite_time_convention_is_rejected_without_conjugate():
    path = write_table(make_recording(SYMMETRIC).apply(np.conj))
    with pytest.raises(InputError, match="--conjugate"):
        reduce_tube(path, TUBE)
    assert_exact_tl(reduce_tube(path, TUBE, conjugate=True), SYMMETRIC)


def add_noise(table, level, seed=0):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(len(table), 8, 2)) @ [1, 1j] * level / np.sqrt(2)
    return pd.concat([table.iloc[:, :1], table.iloc[:, 1:] * (1 + noise)], axis=1)


def exchange_microphones(table, first, second, loads="ab"):
    pairs = [(first, second), (second, first)]
    return table.rename(columns={f"H{m}{load}": f"H{n}{load}" for m, n in pairs for load in loads})


@pytest.mark.parametrize("one_load", [False, True])
@pytest.mark.parametrize(("first", "second"), list(combinations(range(1, 5), 2)))
def test_exchanged_microphones_are_rejected_by_number(first, second, one_load):
    table = exchange_microphones(add_noise(make_recording(SYMMETRIC), 0.005), first, second)
    # With one load, an exchange across the specimen leaves a standing wave on both sides.
    expected = f"columns of microphones {first} and {second}" + "|net power flow" * one_load
    with pytest.raises(InputError, match=expected):
        reduce_tube(write_table(table), TUBE, one_load=one_load)


def test_exchange_upstream_of_a_lossless_reflector_violates_reciprocity():
    table = make_recording(make_layer(30) @ make_sheet(3j * OMEGA) @ make_layer(30))
    with pytest.raises(InputError, match=r"reciprocal.*columns of microphones 1 and 2"):
        reduce_tube(write_table(exchange_microphones(table, 1, 2)), TUBE)


def test_exchange_in_one_load_is_rejected():
    table = exchange_microphones(make_recording(SYMMETRIC), 3, 4, loads="b")
    with pytest.raises(InputError, match="microphones 3 and 4 in the second load"):
        reduce_tube(write_table(table), TUBE)


def test_opposite_time_convention_is_rejected_for_a_lossless_reflector():
    table = make_recording(make_layer(30) @ make_sheet(3j * OMEGA) @ make_layer(30))
    with pytest.raises(InputError, match="removing --conjugate"):
        reduce_tube(write_table(table), TUBE, conjugate=True)


def test_apparent_amplification_is_rejected():
    table = make_recording(make_layer(60), gains=(1, 1, 10, 10))
    with pytest.raises(InputError, match=r"median TL is -20\.0 dB"):
        reduce_tube(write_table(table), TUBE)


@pytest.mark.parametrize("noise_level", [0, 0.001, 0.01, 0.03])
def test_repeated_load_is_rejected_at_any_noise_level(noise_level):
    table = add_noise(make_recording(SYMMETRIC, terminations=(2, 2)), noise_level)
    with pytest.raises(InputError, match="two loads are the same"):
        reduce_tube(write_table(table), TUBE)


def test_frequencies_at_which_the_loads_coincide_are_invalid(command):
    is_repeated = (FREQUENCIES > 500) & (FREQUENCIES < 800)
    table = make_recording(ASYMMETRIC, terminations=(3, 0.2))
    table.iloc[is_repeated, 5:] = table.iloc[is_repeated, 1:5].to_numpy()
    result = command(f"tube {write_table(add_noise(table, 0.002))} {GEOMETRY} --out tl.csv")
    assert "14 frequencies in the valid band are marked invalid" in result.err
    output = pd.read_csv("tl.csv")
    assert not output.valid[is_repeated].any()
    assert np.abs(output.tl_db - compute_anechoic_tl(ASYMMETRIC))[output.valid == 1].max() < 0.5


def test_one_load_with_a_rigid_termination_is_rejected():
    table = add_noise(make_recording(make_layer(60), terminations=(1e3, 1)), 0.005)
    with pytest.raises(InputError, match="absorbing termination"):
        reduce_tube(write_table(table), TUBE, one_load=True)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("specimen", [SYMMETRIC, ASYMMETRIC, make_layer(60)])
def test_noisy_recordings_are_accepted(specimen, seed):
    measurement = reduce_tube(write_table(add_noise(make_recording(specimen), 0.01, seed)), TUBE)
    assert measurement.valid.sum() >= 93
    assert np.abs(measurement.tl - compute_anechoic_tl(specimen))[measurement.valid].mean() < 0.3


def test_condition_number_predicts_the_effect_of_noise():
    table = make_recording(ASYMMETRIC)
    loads = table.iloc[:, 1:].to_numpy().T.reshape(2, 4, -1)
    scales = np.sqrt((np.abs(loads) ** 2).reshape(2, 2, 2, -1).mean(axis=2)).repeat(2, axis=1)
    noise = 1e-5 * np.random.default_rng(0).normal(size=(400, *loads.shape, 2)) @ [1, 1j]
    waves = [decompose_waves(TUBE, FREQUENCIES, loads + scales * sample) for sample in noise]
    tl = [
        compute_transmission_loss(TUBE, compute_transfer_matrix(TUBE, FREQUENCIES, sample))
        for sample in waves
    ]
    expected = 8.686e-5 * compute_condition_number(TUBE, FREQUENCIES, loads)
    np.testing.assert_allclose(np.std(tl, axis=0), expected, rtol=0.15)


@pytest.mark.parametrize(
    ("name", "status", "text"),
    [
        ("clean", 0, "400,6.44"),
        ("same_load", 2, "The two loads are the same"),
        ("exchanged", 2, "emits power. Exchange the columns of microphones 3 and 4."),
    ],
)
def test_recorded_files_are_accepted_or_rejected(command, name, status, text):
    path = shlex.quote(str(Path(__file__).parents[2] / "data" / "inputs" / f"tube_{name}.csv"))
    result = command(f"tube {path} --l1 100 --s1 50 --l2 200 --s2 50 --thickness 30 --diameter 60")
    assert result.status == status
    assert text in result.out + result.err
    assert ",0\n" not in result.out


@pytest.mark.parametrize("argument", ["path", "second_load", "calibration"])
def test_inputs_are_not_overwritten(argument):
    table = make_recording(SYMMETRIC)
    arguments = {"path": write_table(table), argument: write_table(table, "input.csv")}
    with pytest.raises(InputError, match="would overwrite the input"):
        reduce_tube(tube=TUBE, out="input.csv", **arguments)


def test_valid_band_follows_the_spacings_and_the_cut_on_frequency():
    assert TUBE.valid_band == pytest.approx((0.01 * SOUND_SPEED / 0.05, 0.4 * SOUND_SPEED / 0.07))
    assert replace(TUBE, diameter=200).valid_band[1] == pytest.approx(0.586 * SOUND_SPEED / 0.2)
    assert replace(TUBE, diameter=None, width=200).valid_band[1] == pytest.approx(SOUND_SPEED / 0.4)


def test_command_writes_a_target_and_scores_a_design(capsys):
    options = "--compare ring-maze --solver tmm --out t.csv --plot t.png"
    with pytest.raises(SystemExit, match="0"):
        main(["tube", write_table(make_recording(ASYMMETRIC)), *GEOMETRY.split(), *options.split()])
    frequencies, tl = read_curve("t.csv")
    assert (frequencies[0], frequencies[-1]) == (80, 1960)
    np.testing.assert_allclose(tl, compute_anechoic_tl(ASYMMETRIC)[3:98], atol=1e-6)
    simulated = simulate("ring-maze", solver="tmm", frequencies=frequencies).tl[0]
    assert f"mae {np.abs(simulated - tl).mean():.3f}" in capsys.readouterr().out
    assert Path("t.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.iloc[:, :9], "--one-load"),
        (lambda t: t.drop(columns=["H3b_re", "H3b_im"]), "no H3b"),
        (lambda t: t.drop(columns="H3b_im"), "only part of a complex number"),
        (lambda t: t.assign(H2a_re=t.H2a_re.where(t.index != 4)), "line 6: H2a_re has no value"),
        (lambda t: t.assign(**{c.replace("a", "b"): t[c] for c in t.columns[1:9]}), "the same"),
        (lambda t: t.assign(frequency_hz=t.frequency_hz / 1000), "valid band"),
    ],
)
def test_invalid_recordings_are_rejected_with_the_cause(change, message):
    with pytest.raises(InputError, match=message):
        reduce_tube(write_table(change(split_complex_columns(make_recording(ASYMMETRIC)))), TUBE)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"s1": 0.05}, "in mm"),
        ({"l2": 50}, "front face"),
        ({"width": 100}, "--diameter"),
        ({"temperature": 293}, "°C"),
        ({"pressure": 101325}, "kPa"),
    ],
)
def test_wrong_units_are_rejected(change, message):
    with pytest.raises(InputError, match=message):
        replace(TUBE, **change)
