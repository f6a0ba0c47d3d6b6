import os
import subprocess
import sys


def test_a_capture_leaves_no_identifier_in_the_home_folder(tmp_path):
    (home := tmp_path / "home").mkdir()
    variables = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "ROSETTE_CONFIG": os.devnull,
        "ROSETTE_DATA_DIR": str(tmp_path / "data"),
        "ROSETTE_CAMERA": "simulated",
        "ROSETTE_MIN_FREE_GB": "0",
    }

    subprocess.run([sys.executable, "-m", "edge_app", "capture"], env=variables, check=True)

    assert list(home.rglob("*")) == []
