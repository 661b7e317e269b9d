"""Completions in the real shells, and the man page."""

import pytest
from support.runner import BUILD

SHARE = BUILD / "share"
ASK = {
    "bash": f"""source {SHARE}/bash-completion/completions/torchup
        COMP_WORDS=($LINE); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _torchup; echo "${{COMPREPLY[@]}}" """,
    "zsh": f"""compdef() {{ }}; compadd() {{ shift; print -- ${{(M)@:#$words[-1]*}} }}
        source {SHARE}/zsh/site-functions/_torchup
        words=(${{=LINE}}); CURRENT=$#words; _torchup""",
    "fish": f"source {SHARE}/fish/vendor_completions.d/torchup.fish; complete -C $LINE | cut -f1",
}


@pytest.mark.parametrize("shell", ASK)
@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("torchup ins", "install"),
        ("torchup plan --torch-i", "--torch-index"),
        ("torchup plan --os win", "windows"),
        ("torchup cache pru", "prune"),
    ],
)
def test_completions(tu, shell, line, word):
    assert tu.finish(tu.spawn([shell, "-c", ASK[shell]], LINE=line), 0).out.split() == [word]


def test_the_man_page_is_well_formed(tu):
    page = tu.finish(tu.spawn(["man", "--warnings", "-l", SHARE / "man/man1/torchup.1"]), 0)
    assert page.err == "" and "--torch-index" in page.out and "mirror" in page.out
