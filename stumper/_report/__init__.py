"""A study's report: its tables, and one page that shows them. docs/report.md defines each figure."""
