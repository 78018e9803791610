"""A fake of MPh, with its signatures, its silent fallbacks and its errors.

A model file is JSON: an expansion chamber, with `errors` to inject, keyed by a call's name and
its ordinal, such as {"solve 2": "hang"}. Calls are logged in a sibling file.
"""

import json
import os
import re
import signal
import time
from configparser import ConfigParser
from pathlib import Path

import numpy as np

NO_LICENCE = "Could not obtain license for COMSOL Multiphysics.\nLicense error: -4."
TL = "10*log10(acpr.port1.P_in/acpr.port2.P_out)"
SI = {"mm": 1e-3, "cm": 1e-2, "m": 1, "1": 1, "Hz": 1, "kHz": 1e3, "kPa": 1e3}
MESH_POINTS = 7

_ini = ConfigParser()
_ini.read("MPh.ini")
_options = {"classkit": _ini.getboolean("config", "classkit", fallback=False)}
_clients = []
_connected = True


class FlException(Exception):  # noqa: N818
    """COMSOL's Java exception."""


def option(name=None, value=None):
    if name not in _options:
        raise LookupError(f'Configuration option "{name}" does not exist.')
    _options[name] = value


def start(cores=None, version=None, port=0):
    if os.environ.get("FAKE_MPH_LICENCE") == "classkit" and not _options["classkit"]:
        raise RuntimeError(f"Starting server failed: {NO_LICENCE}")
    if not _clients:
        _clients.append(Client(cores=cores))
    return _clients[0]


class Client:
    def __init__(self, cores=None, version=None, port=None, host="localhost"):
        self._cores = cores

    def load(self, file):
        model = Model(Path(file))
        model._log_call("load", cores=self._cores)
        return model

    def clear(self):
        _check_connection()


class Model:
    def __init__(self, parent):
        self._log = parent.with_suffix(".log")
        self._saved = json.loads(parent.read_text())
        self._parameters = self._saved["parameters"]
        self._step = {
            "plist": "0.1 0.2",
            "punit": "kHz",
            "useparam": self._saved.get("useparam", False),
        }
        self._solutions = {}
        if stale := self._saved.get("saved_frequencies"):
            self._solutions["Old//Solution 1"] = np.array(stale), np.zeros(len(stale))

    def __truediv__(self, other):
        return Node(self, other)

    def parameters(self, evaluate=False):
        return dict(self._parameters)

    def parameter(self, name, value=None, *, evaluate=False):
        _convert_to_si(value)
        self._parameters[name] = value  # whether or not the model has it

    def studies(self):
        return self._saved["studies"]

    def datasets(self):
        return [*self._saved.get("datasets_before", []), "Study 1//Solution 1"]

    def clear(self):
        self._solutions.clear()

    def solve(self, study=None):
        if study not in self.studies():
            raise LookupError(f'Study "{study}" does not exist.')
        self._log_call("solve", parameters=self._parameters)
        values = {name: _convert_to_si(text) for name, text in self._parameters.items()}
        frequencies = np.array(self._step["plist"].split(), float) * SI[self._step["punit"]]
        length, ratio = (values[name] for name in self._saved["chamber"])
        sine = np.sin(2 * np.pi * frequencies / 343 * length)
        tl = 10 * np.log10(1 + ((ratio - 1 / ratio) * sine / 2) ** 2)
        self._solutions["Study 1//Solution 1"] = frequencies, tl

    def evaluate(self, expression, unit=None, dataset=None, inner=None, outer=None):
        self._log_call("evaluate")
        if (dataset := dataset or self.datasets()[0]) not in self._solutions:
            raise RuntimeError("The solution has not been computed.")
        frequencies, tl = self._solutions[dataset]
        known = {
            "freq": frequencies,
            TL: tl,
            "acpr.Lp": np.ones((len(tl), MESH_POINTS)),  # the silent fallback to a field evaluation
            "1-abs(acpr.S21)^2": 1 - 10 ** (-tl / 10),
            "acpr.S21": 10 ** (-tl / 20) * np.exp(-1j),
            "aveop1(abs(acpr.p_t))": 2000 * 10 ** (-tl / 20),
            "log10(-1)": tl + 1.36j,
        }
        if expression not in known:
            raise FlException(f"Undefined variable.\n- Variable: comp1.{expression}")
        return known[expression].squeeze() / SI[unit or "1"]

    def _log_call(self, name, **details):
        global _connected
        _check_connection()
        with self._log.open("a") as log:
            print(json.dumps({"call": name, "process": os.getpid(), **details}), file=log)
        number = self._log.read_text().count(f'"call": "{name}"')
        errors = self._saved.get("errors", {})
        match errors.get(f"{name} {number}", errors.get(name)):
            case "hang":
                time.sleep(600)
            case "crash":
                os.kill(os.getpid(), signal.SIGTERM)
            case "disconnect":
                _connected = False
                _check_connection()
            case "licence":
                raise FlException("Java Exception") from Exception(NO_LICENCE)
            case "geometry":
                raise FlException("Failed to generate mesh for domain.\n- Domain: 2")
            case "edit":
                with self._log.with_suffix(".mph").open("a") as file:
                    file.write("\n")


class Node:
    def __init__(self, model, node=None):
        self._model, self._path = model, node
        self.java = self

    def __truediv__(self, other):
        return Node(self._model, f"{self._path}/{other}")

    def children(self):
        return [self / step for step in self._model._saved["steps"]]

    def name(self):
        return self._path.rpartition("/")[2]

    def type(self):
        return self.name().removeprefix("Disabled ")

    def properties(self):
        return dict(self._model._step) if self.type() == "Frequency" else {}

    def property(self, name, value=None):
        if name not in self.properties():
            raise FlException(f"Unknown property: {name}")
        self._model._step[name] = value

    def isActive(self):  # noqa: N802
        """Part of COMSOL's Java interface, which the attribute `java` exposes."""
        return not self.name().startswith("Disabled")


def _convert_to_si(text):
    number, unit = re.fullmatch(r"(\S+)(?: \[(.+)\])?", text).groups("1")
    if unit not in SI:
        raise FlException(f"Unknown unit: {unit}")
    return float(number) * SI[unit]


def _check_connection():
    if not _connected:
        raise FlException("Not connected to a server")
