"""Other schedulers' files, read as a scenario or as a run history. Nothing in them is ever run or fetched."""

from simsched.importers.automic import import_automic
from simsched.importers.crontab import import_crontab
from simsched.importers.dataworks import import_dataworks
from simsched.importers.history import History, read_history
from simsched.importers.imported import Imported
from simsched.importers.job_list import import_table
from simsched.importers.schedulix import import_schedulix

__all__ = [
    "History",
    "Imported",
    "import_automic",
    "import_crontab",
    "import_dataworks",
    "import_schedulix",
    "import_table",
    "read_history",
]
