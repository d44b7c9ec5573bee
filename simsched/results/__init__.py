"""From a trace: tables, explanations, expectations and comparison."""

TABLES = ("timing", "attempts", "edges", "tasks", "pools", "usage", "periods", "timetables", "changes")
