"""Real torch wheels from nginx on loopback, on the Pythons of their time."""

import shutil

import pytest
from support import real
from support.runner import BUILD, CLOSED, Torchup, write

pytestmark = pytest.mark.real

PASCAL = ["--gpu", "GTX 1080", "--driver", "470.82.01"]
NUMPY = "import torch; print(torch.ones(2).numpy().sum())"


@pytest.fixture
def tu(tmp_path):
    runner = Torchup(tmp_path)
    runner.program = [BUILD / "torchup"]
    return runner


def comparable(files):
    records = ("RECORD", "INSTALLER", "REQUESTED", "pyvenv.cfg")
    # Each installer has its own text for a script that it generates.
    return {
        name: file[0] if name.startswith(("bin/", "Scripts/")) else file
        for name, file in files.items()
        if "__pycache__" not in name and not name.endswith(records)
    }


@pytest.mark.parametrize(
    ("torch", "series", "machine", "backend"),
    [
        ("2.9.1", "3.11", ["--gpu", "RTX 3090", "--driver", "570.86.16"], "cu128"),
        ("1.12.1", "3.10", PASCAL, "cu102"),
        ("1.2.0", "3.7", PASCAL, "cu100"),
    ],
    ids=["torch_2_9", "torch_1_12", "torch_1_2"],
)
def test_installs_verifies_and_matches_pip(tu, torch, series, machine, backend):
    python = real.python(series)
    with real.nginx(real.wheels(torch)) as url:
        tu.variables["PIP_INDEX_URL"] = f"{url}/simple"
        request = [f"torch=={torch}", "torchvision", "--torch-index", "none", *machine]
        result = tu.install(*request, "--python", python, verify=True)
        assert (result.pick, result.ids) == (f"{torch}/{backend}", ["gpu-not-checked"])
        assert {"NumPy round trip", "torchvision nms on cpu"} <= set(
            result.json["verify"]["checks"]
        )
        assert tu.in_env("-c", NUMPY) == "2.0\n"
        tu.in_env("-m", "pip", "check")
        ours = tu.snapshot()

        shutil.rmtree(tu.env)
        shutil.rmtree(tu.cache)
        tu.finish(tu.spawn([python, "-m", "venv", tu.env]), 0)
        tu.in_env("-m", "pip", "install", "--no-compile", "--no-cache-dir", *result.json["added"])
    assert comparable(ours) == comparable(tu.snapshot())


@pytest.mark.parametrize("torch", ["2.9.1", "1.2.0"], ids=["torch_2_9", "torch_1_2"])
def test_no_gpu_and_pytorchs_index_out_of_reach(tu, torch):
    python = real.python("3.11" if torch == "2.9.1" else "3.7")
    with real.nginx(real.wheels(torch)) as url:
        places = ["--torch-index", CLOSED, "--index-url", f"{url}/simple"]
        result = tu.install(*places, "--python", python, verify=True)
    assert result.json["pick"]["torch"] == torch and result.json["verify"]["passed"]
    assert "out of reach" in result.message and "also runs on the CPU" in result.err


def test_torch_1_2_stays_when_the_driver_is_at_fault_and_wrong_numbers_are_caught(tu):
    for name, value in {"vendor": "0x10de", "device": "0x1b80", "class": "0x030000"}.items():
        write(tu.sysroot / "sys/bus/pci/devices/0000:01:00.0" / name, value)
    links = ["--find-links", real.wheels("1.2.0") / "files", "--offline"]
    request = ["torch==1.2.0", "--driver", "470.82.01", "--python", real.python("3.7"), *links]
    result = tu.install(*request, verify=True, code=1)
    assert result.ids[0] == "driver-missing" and "install-kept" in result.ids
    assert tu.in_env("-c", NUMPY) == "2.0\n"

    shutil.rmtree(tu.sysroot)
    write(tu.home / "faulty/sitecustomize.py", "import torch\ntorch.mm = lambda a, b: b @ a\n")
    tu.run("verify", "--env", tu.env)
    result = tu.run("verify", "--json", "--env", tu.env, code=1, PYTHONPATH=tu.home / "faulty")
    assert "the matrix product gave wrong numbers" in result.message


def test_torch_1_4_on_python_2(tu):
    tu.env = tu.home / "ascii only"
    with real.nginx(real.wheels("1.4.0")) as url:
        places = ["--torch-index", "none", "--index-url", f"{url}/simple"]
        result = tu.install(*places, "--python", real.python("2.7"), verify=True)
    assert result.pick == "1.4.0/cu101"
    assert tu.in_env("-c", NUMPY) == "2.0\n"
    tu.in_env("-m", "pip", "check")


def test_windows_wheels_match_windows_pip(win):
    with real.nginx(real.windows_wheels()) as url:
        win.variables["PIP_INDEX_URL"] = f"{url}/simple"
        result = win.install("--torch-index", "none")
        assert result.pick == "2.9.1/cpu"
        win.in_env("-m", "pip", "check")
        ours = win.snapshot()
        win.undo()
        win.in_env("-m", "pip", "install", "--no-compile", "--no-cache-dir", *result.json["added"])
    assert comparable(ours) == comparable(win.snapshot())
