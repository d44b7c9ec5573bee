"""The scenario: its model, and how it is read, checked and written."""
