"""HTML: the report page, a study's page, and a result in a notebook. Each page is one file that works offline."""

from simsched.report.page.run import notebook_html, write_gantt_page, write_report
from simsched.report.page.study import write_study_page

__all__ = ["notebook_html", "write_gantt_page", "write_report", "write_study_page"]
