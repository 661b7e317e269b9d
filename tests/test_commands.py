"""Arguments in; exit code and output out."""

import shlex
from pathlib import Path

import pytest

CASES = Path(__file__).parent.joinpath("cases/commands.txt").read_text().split("\n$ ")[1:]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.splitlines()[0][:60])
def test_text_case(each, case):
    arguments, code, *lines = case.strip().splitlines()
    result = each.run(*shlex.split(arguments), code=int(code.removeprefix("? ")))
    for line in lines:
        expected = not line.startswith("! ")
        assert (line.removeprefix("! ") in result.out + result.err) == expected, result
