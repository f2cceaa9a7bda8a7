"""RQ jobs and the sweep. All of it is private."""
