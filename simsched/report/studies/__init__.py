"""The studies' charts, and their output for a terminal, a notebook and a folder."""
