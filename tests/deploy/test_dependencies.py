import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

PYPROJECT = Path(__file__).resolve().parents[2] / "pyproject.toml"
LOCK = PYPROJECT.with_name("deploy") / "requirements.lock"


@pytest.mark.skipif(not os.environ.get("CI"), reason="asks the package index; set CI=true")
@pytest.mark.parametrize(
    ("python", "glibc"), [("3.10", "2_36"), ("3.12", "2_40")], ids=["bookworm", "trixie"]
)
def test_the_lock_holds_every_dependency_and_each_has_a_wheel_for_a_pi(python, glibc):
    target = [f"--python-version={python}", f"--python-platform=aarch64-manylinux_{glibc}"]
    resolve = ["uv", "pip", "compile", "--quiet", "--only-binary=:all:", "--python", sys.executable]
    result = subprocess.run(
        [sys.executable, "-m", *resolve, *target, f"--constraint={LOCK}", PYPROJECT],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    needed = set(re.findall(r"^\S+==\S+", result.stdout, re.MULTILINE))
    assert any(pin.startswith("pyrealsense2==") for pin in needed)
    assert needed <= set(LOCK.read_text().split()), "run `make lock`"
