import pytest

from reports.make_gallery import REPORTS, cases, index

STALE = "the gallery is out of date; run python reports/make_gallery.py"


@pytest.fixture(scope="module")
def all_cases():
    return list(cases())


def test_the_tables_are_todays_results(all_cases):
    kept = {path.relative_to(REPORTS).as_posix(): path.read_text("utf-8") for path in REPORTS.glob("gallery/**/*.csv")}
    assert kept == {f"gallery/{case.stem}.csv": case.table().replace("\r\n", "\n") for case in all_cases}, STALE


def test_each_case_has_its_chart_and_its_place_in_the_index(all_cases):
    charts = {path.relative_to(REPORTS).as_posix() for path in REPORTS.glob("gallery/**/*.png")}
    assert charts == {f"gallery/{case.stem}.png" for case in all_cases}, STALE
    assert (REPORTS / "README.md").read_text("utf-8") == index(all_cases), STALE


def test_the_gallery_is_small():
    assert sum(path.stat().st_size for path in REPORTS.glob("gallery/**/*.*")) < 3_000_000
