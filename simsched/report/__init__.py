"""Charts, the page, and output to terminals and files."""
