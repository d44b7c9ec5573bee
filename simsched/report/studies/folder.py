"""The folder of files that a study leaves."""

import os
from contextlib import ExitStack
from pathlib import Path

from matplotlib.figure import Figure

from simsched.report.charts.style import save_figure
from simsched.report.page import write_study_page
from simsched.report.studies.canvas import drop_texts
from simsched.report.studies.overview import overview
from simsched.report.text_tables import write_table
from simsched.results.provenance import provenance
from simsched.scenario import replacing
from simsched.studies.study import Study


def write_study(study: Study, chart: Figure, folder: str | os.PathLike[str]) -> list[Path]:
    """Such as `risk.csv`, `risk-pools.csv`, `risk.png` and `risk.html`, so that studies can share a folder."""
    stems = {name: name if name == study.kind else f"{study.kind}-{name}" for name in study.tables}
    tables = {Path(folder, f"{stems[name]}.csv"): table for name, table in study.tables.items()}
    picture, page = Path(folder, f"{study.kind}.png"), Path(folder, f"{study.kind}.html")
    digest = {f"{title} ({note})" if note else title: table for title, table, note in overview(study).sections}
    Path(folder).mkdir(parents=True, exist_ok=True)
    with ExitStack() as written:  # no file takes its place until all are made
        for path, table in tables.items():
            with written.enter_context(replacing(path)).open("w", encoding="utf-8", newline="") as stream:
                write_table(table, stream, "csv")
        save_figure(chart, written.enter_context(replacing(picture)))
        drop_texts(chart)
        write_study_page(
            written.enter_context(replacing(page)),
            title=study.title,
            sentences=[*study.answer, *study.notes],
            tables=digest | {f"All figures, as in {path.name}": table for path, table in tables.items() if len(table)},
            figures=[chart],
            provenance=provenance(study.scenario),
        )
    return [*tables, picture, page]
