import configparser
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SYSTEMD = Path(__file__).resolve().parents[2] / "systemd"
UNITS = sorted(path.name for path in SYSTEMD.iterdir())

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


def verify(folder, edit=lambda text: text):
    """`verify` wants the program to exist, so the copies name one that does."""
    for name in UNITS:
        text = (SYSTEMD / name).read_text()
        (folder / name).write_text(
            edit(text.replace("/opt/rosette/current/bin/rosette", "/bin/true"))
        )
    return analyze("verify", "--recursive-errors=no", *(folder / name for name in UNITS))


def section(unit, name):
    parser = configparser.ConfigParser(strict=False, interpolation=None)
    parser.read(SYSTEMD / unit)
    return parser[name]


@needs_systemd
def test_systemd_accepts_every_line(tmp_path):
    result = verify(tmp_path)
    assert (result.returncode, result.stderr) == (0, "")


@needs_systemd
def test_that_check_would_notice_a_misspelt_key(tmp_path):
    result = verify(tmp_path, lambda text: text.replace("WatchdogSec", "WatchdogSecs"))
    assert result.returncode != 0
    assert "WatchdogSecs" in result.stderr


@needs_systemd
@pytest.mark.parametrize("unit", [name for name in UNITS if name.endswith(".service")])
def test_exposure_is_3_at_most(unit):
    report = analyze("security", "--offline=true", SYSTEMD / unit).stdout
    assert float(re.search(r"Overall exposure level for \S+: ([\d.]+)", report)[1]) <= 3.0


def test_the_service_is_watched_and_never_given_up():
    service = section("rosette.service", "Service")
    assert (service["Type"], service["Restart"]) == ("notify", "always")
    assert int(service["WatchdogSec"]) > 0
    assert section("rosette.service", "Unit")["StartLimitIntervalSec"] == "0"


@pytest.mark.parametrize("key", ["PrivateDevices", "PrivateNetwork", "ProcSubset"])
def test_no_hardening_that_only_a_pi_with_a_camera_would_show_up(key):
    assert key not in section("rosette.service", "Service")


@pytest.mark.parametrize("unit", [name for name in UNITS if name.endswith(".service")])
def test_each_service_runs_a_command_that_exists(unit, rosette):
    _, *arguments = section(unit, "Service")["ExecStart"].split()
    assert rosette(*arguments, "--help").code == 0
