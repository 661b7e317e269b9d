"""Indexes and dependencies."""

import io
import itertools
import random
import tarfile
import textwrap

import pytest
from packaging.requirements import Requirement
from support.runner import CLOSED, write
from support.wheels import Wheel, wheel


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize("metadata", [False, True])
def test_both_kinds_of_page(tu, index, as_json, metadata):
    options = {"as_json": as_json, "metadata": metadata}
    index.add(wheel("app", requires=["Some_Lib"]), wheel("some-lib", "1.0"), **options)
    index.add(wheel("some-lib", "2.0"), requires_python=">=4", **options)
    index.add(wheel("some-lib", "3.0"), yanked=True, **options)
    index.add(wheel("some-lib", "4.0rc1"), wheel("some-lib", "5", tag="cp27-none-any"), **options)
    index.add(wheel("some-lib", "6.0", headers="Requires-Python: <3\n"), **options)
    tu.install("app")
    assert tu.installed() == ["app-1.0", "some_lib-1.0"]
    assert list(tu.cache.glob("*/work/*")) == []
    assert tu.install("some-lib==3.0").json["added"] == ["some-lib==3.0"]
    assert tu.install("some-lib>3").json["added"] == ["some-lib==4.0rc1"]


def test_extras_and_markers(tu, index):
    needs = ["a; extra == 'Fast_Path'", "b; extra == 'other'", "c; sys_platform == 'plan9'"]
    index.add(wheel("app", requires=["lib", "late"]), wheel("lib", requires=needs), wheel("a"))
    index.add(wheel("late", requires=["lib[fast-path]"]))
    tu.install("app")
    assert tu.installed() == ["a-1.0", "app-1.0", "late-1.0", "lib-1.0"]


def test_what_satisfies_is_kept_without_the_network(tu, index):
    index.add(wheel("lib", "1.0"))
    tu.install("lib")
    index.add(wheel("lib", "2.0"), wheel("app", requires=["lib>=1"]))
    assert tu.install("app").json["added"] == ["app==1.0"]
    index.log.clear()
    assert tu.install("app").json["added"] == index.log == []
    assert tu.install("lib", "--upgrade").json["added"] == ["lib==2.0"]


def test_other_installed_packages_have_a_say(tu, index):
    index.add(*(wheel("lib", number) for number in "123"), wheel("old", requires=["lib<3"]))
    tu.install("old", "lib==1")
    assert tu.install("lib>1").json["added"] == ["lib==2"]
    assert tu.install("lib==3").ids == ["requirement-conflict"]


def test_a_conflict_names_both_sides(tu, index):
    index.add(wheel("a", requires=["c==1"]), wheel("b", requires=["c==2"]))
    index.add(wheel("c", "1"), wheel("c", "2"))
    message = tu.install("a", "b", code=3).message
    assert "a 1.0 needs c==1" in message and "b 1.0 needs c==2" in message


def test_a_missing_package_says_who_needs_it(tu, index):
    index.add(wheel("app", requires=["gone>=2"]), wheel("gone", "1.0"))
    result = tu.install("app", code=3)
    assert result.ids == ["index-missing"]
    assert "needed by app 1.0" in result.message and "There is: 1.0" in result.message
    assert "Did you mean torchvision?" in tu.install("torchvison", code=3).out


def consistent(graph, chosen, roots):
    needs = roots + [need for pair in chosen.items() for need in graph[pair]]
    parsed = map(Requirement, needs)
    return all(need.name in chosen and chosen[need.name] in need.specifier for need in parsed)


@pytest.mark.parametrize("seed", range(40))
def test_backtracking_finds_a_solution_whenever_there_is_one(tu, index, seed):
    rng, names = random.Random(seed), "abcde"

    def needs(name):
        others = rng.sample(names.replace(name, ""), rng.randint(0, 3))
        return [other + rng.choice(["==", "<", ">", "!="]) + rng.choice("123") for other in others]

    graph = {(name, number): needs(name) for name in names for number in "123"}
    index.add(*(wheel(*pair, requires=needed) for pair, needed in graph.items()))
    choices = itertools.product(["1", "2", "3", None], repeat=len(names))
    worlds = ({k: v for k, v in zip(names, choice, strict=True) if v} for choice in choices)
    solvable = any(consistent(graph, world, ["a", "b"]) for world in worlds)
    tu.install("a", "b", code=0 if solvable else 3)
    chosen = dict(label.split("-") for label in tu.installed())
    assert consistent(graph, chosen, ["a", "b"]) == solvable


def test_a_source_package_goes_to_pip_once(tu, index):
    built = wheel("lib")
    backend = f"""
        def build_wheel(folder, *_, **__):
            open(folder + "/{built.file}", "wb").write({built.data!r})
            return "{built.file}"
    """
    project = '[build-system]\nrequires = []\nbuild-backend = "make"\nbackend-path = ["."]\n'
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name, text in {"make.py": textwrap.dedent(backend), "pyproject.toml": project}.items():
            tar.add(write(tu.home / name, text), f"lib-1.0/{name}")
    index.add(Wheel("lib", "lib-1.0.tar.gz", archive.getvalue(), b""), metadata=False)
    index.add(wheel("app", requires=["lib"]))
    assert "pip is building" in tu.install("app").err
    assert tu.installed() == ["app-1.0", "lib-1.0"]
    tu.env = tu.home / "second"
    assert "pip is building" not in tu.install("app").err


def test_flat_pages_and_folders(tu, index):
    index.add(wheel("app", requires=["lib"]), page="/flat/", hashed=False, metadata=False)
    wheel("lib").save(tu.home / "loose wheels")
    links = ["-f", f"{index.url}/flat/", "-f", "loose wheels"]
    assert tu.install("app", "--index-url", "none", *links).ids == ["no-hash"]
    assert tu.installed() == ["app-1.0", "lib-1.0"]


@pytest.mark.parametrize("page", [b'{"files": [', b'{"files": 3}', b'<a href="x', b"\x01\x02 junk"])
def test_a_broken_page_is_named(tu, index, page):
    index.files["/simple/app/"] = page
    assert f"{index.url}/simple/app/ is broken" in tu.install("app", code=4).message


def test_a_page_past_the_limit_is_refused_at_once(tu, index):
    index.add(wheel("app"))
    index.fault = lambda reply: reply.headers.update({"Content-Length": 1 << 40})
    assert "limit of 64 MiB" in tu.install("app", code=4).message


def test_a_broken_metadata_file_is_named_and_a_missing_one_is_no_matter(tu, index):
    made = wheel("app")
    index.add(made)
    index.files[f"/files/{made.file}.metadata"] = b"junk"
    assert f"{made.file}.metadata is broken" in tu.install("app", code=4).message
    del index.files[f"/files/{made.file}.metadata"]
    assert tu.install("app").json["added"] == ["app==1.0"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_the_index_comes_from_pips_settings(tu, index, encoding):
    index.add(wheel("app"))
    text = f"# 镜像\r\n[global]\r\nindex-url = {CLOSED}\r\n"
    text += f"[install]\r\nINDEX_URL: {index.url}/simple\r\n"
    write(tu.home / ".config/pip/pip.conf", text.encode(encoding))
    tu.install("app", PIP_INDEX_URL=None, PIP_CONFIG_FILE=None)
    assert tu.installed() == ["app-1.0"]


def test_flag_then_variables_then_pips_default(tu, index):
    index.add(*map(wheel, "abcd"))
    good = f"{index.url}/simple"
    tu.install("a", "--index-url", good, PIP_INDEX_URL=CLOSED)
    tu.install("b", PIP_INDEX_URL=None, UV_DEFAULT_INDEX=good)
    tu.install("c", PIP_INDEX_URL=CLOSED, code=4)
    usage = f"-i, --index-url <url>  Base URL (default\\n   {good}). This"
    (tu.site / "pip/__main__.py").unlink()
    write(tu.site / "pip/__main__.py", f"print('{usage}')")
    tu.install("d", PIP_INDEX_URL=None)
    assert tu.installed() == ["a-1.0", "b-1.0", "d-1.0"]
