"""A result as users hold it. The report's libraries are slow to import, so each method imports what it needs."""

from simsched.results.tables import Tables


class Result(Tables):
    """One simulation's tables, each a pandas DataFrame, with its explanations, charts and reports."""
