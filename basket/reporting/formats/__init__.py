"""The files that a report is saved as."""
