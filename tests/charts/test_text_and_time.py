import subprocess
import sys

import matplotlib
import pytest

from simsched import InputError
from simsched.report.charts import fonts
from simsched.report.charts.style import figure_bytes, save_figure
from tests.charts.reading import daily, legend, rows, simulated, ticks


def test_the_repeated_hour_is_on_the_axis_twice():
    result = simulated({"a": daily("00:30", "4h")}, start="2027-10-31", timezone="Europe/Berlin")
    chart = result.gantt(begin="00:00", end="09:00")
    assert ticks(chart.axes[0])[:5] == ["00:00\nSun 31 Oct", "01:00", "02:00\nCEST", "02:00\nCET", "03:00"]
    assert "clocks go back 1h" in legend(chart)


def test_the_skipped_hour_is_not_on_the_axis():
    result = simulated({"a": daily("00:30", "4h")}, start="2027-03-28", timezone="Europe/Berlin")
    assert ticks(result.gantt(begin="00:00", end="10:00").axes[0])[1:4] == ["01:00\nCET", "03:00\nCEST", "04:00"]


def test_a_clock_change_does_not_crowd_two_ticks_together():
    result = simulated({"a": daily("00:30", "4h")}, start="2027-03-28", timezone="Europe/Berlin")
    labels = ticks(result.gantt(begin="00:00", end="2027-03-29 09:00").axes[0])
    assert labels[:3] == ["00:00\nSun 28 Mar\nCET", "06:00\nCEST", "09:00"]


def test_ticks_are_on_the_hours_of_a_zone_with_an_odd_offset():
    chart = simulated({"a": daily(duration="10h")}, timezone="Asia/Kathmandu").gantt()
    assert ticks(chart.axes[0])[:2] == ["01:00\nMon 4 Jan", "02:00"]


def test_dollars_and_underscores_are_text():
    name = r"$pay_$ \frac$"
    result = simulated({name: daily(pool=name, group=name)}, name=name, pools={name: 1})
    for chart in (result.gantt(), result.gantt(by="pool"), result.pool_chart(), result.load_map(name)):
        assert b"pay_" in figure_bytes(chart, "svg")  # as mathematics it would be an error


def test_long_names_stay_different_when_shortened_and_can_be_typed_back():
    names = [f"{'warehouse_' * 4}{middle}{'_derived_table' * 4}" for middle in ("north", "south")]
    result = simulated({name: daily() for name in names})
    north, south = rows(result.gantt().axes[0])
    assert len(rows(result.gantt(tasks=north).axes[0])) == 1
    assert ("north" in north, "south" in south, "…" in north) == (True, True, True)


@pytest.mark.filterwarnings("error")
def test_chinese_names_get_a_font_or_one_plain_warning(caplog, monkeypatch):
    monkeypatch.setattr(fonts, "_lacking", [])
    chart = simulated({"每日销售": daily(), "订单": daily()}, name="数据仓库").gantt()
    figure_bytes(chart, "png")
    has_font = len(chart.axes[0].get_yticklabels()[0].get_fontfamily()) > 1
    assert ["Noto Sans CJK" in message for message in caplog.messages] == ([] if has_font else [True])


@pytest.mark.filterwarnings("error")
def test_a_letter_that_no_font_has_is_reported_once(caplog, monkeypatch):
    monkeypatch.setattr(fonts, "_lacking", [])
    monkeypatch.setattr(fonts, "_installed", list)
    monkeypatch.setattr(fonts, "_family_with", fonts._family_with.__wrapped__)
    for _ in range(2):
        figure_bytes(simulated({"每日": daily()}).gantt(), "png")
    (message,) = caplog.messages
    assert "U+6BCF" in message


@pytest.mark.parametrize(("name", "head"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")])
def test_the_same_chart_gives_the_same_file_whatever_the_users_settings(tmp_path, name, head):
    result = simulated({"a": daily()})
    save_figure(result.gantt(), tmp_path / name)
    first = (tmp_path / name).read_bytes()
    with matplotlib.rc_context({"font.size": 30, "savefig.bbox": "tight", "text.usetex": True}):
        save_figure(result.gantt(), tmp_path / name)
        assert matplotlib.rcParams["font.size"] == 30
    assert first.startswith(head)
    assert (tmp_path / name).read_bytes() == first


def test_another_kind_of_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.png, \.svg or \.pdf"):
        save_figure(simulated({"a": daily()}).gantt(), tmp_path / "a.doc")
    assert not list(tmp_path.iterdir())


def test_a_chart_shows_in_a_notebook_without_pyplot():
    script = """
import sys, simsched
scenario = simsched.Scenario.from_dict({"start": "2027-01-04", "tasks": {"a": {"schedule": "daily", "duration": "1h"}}})
print(simsched.simulate(scenario).gantt()._repr_png_()[1:4], "matplotlib.pyplot" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "b'PNG' False"
