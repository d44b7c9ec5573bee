"""The commented scenario that `simsched init` writes."""

from importlib.resources import files


def starter_text() -> str:
    return files("simsched.scenario").joinpath("starter.yaml").read_text(encoding="utf-8")
