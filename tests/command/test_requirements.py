"""pyproject.toml, constraints.txt and environment.yml agree. Nothing is downloaded."""

import tomllib

import pytest
import yaml
from packaging.requirements import Requirement

from tests.notebook_tools import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PLATFORMS = [
    ("linux", "x86_64"),
    ("linux", "aarch64"),
    ("darwin", "arm64"),
    ("win32", "AMD64"),
]


def applying(lines, environment):
    requirements = map(Requirement, lines)
    return [each for each in requirements if not each.marker or each.marker.evaluate(environment)]


def test_conda_installs_the_pinned_project_on_its_python():
    environment = yaml.safe_load((ROOT / "environment.yml").read_text("utf-8"))
    *from_conda, from_pip = environment["dependencies"]
    assert environment["channels"] == ["conda-forge", "nodefaults"]
    assert from_conda == [f"python{PROJECT['project']['requires-python']}", "pip"]
    assert from_pip["pip"] == ["--prefer-binary", "-c constraints.txt", "-e ."]


@pytest.mark.parametrize(("system", "processor"), PLATFORMS)
def test_each_dependency_has_one_pin_that_suits_it(system, processor):
    environment = {"sys_platform": system, "platform_machine": processor}
    pins = applying((ROOT / "constraints.txt").read_text("utf-8").splitlines(), environment)
    needed = [
        *PROJECT["project"]["dependencies"],
        *PROJECT["project"]["optional-dependencies"]["dev"],
        *PROJECT["tool"]["uv"]["constraint-dependencies"],
    ]
    for requirement in applying(needed, environment):
        versions = [str(pin.specifier) for pin in pins if pin.name == requirement.name]
        assert len(versions) == 1, f"{requirement} is pinned to {versions}. Run: make pins"
        assert requirement.specifier.contains(versions[0].removeprefix("=="), prereleases=True)
