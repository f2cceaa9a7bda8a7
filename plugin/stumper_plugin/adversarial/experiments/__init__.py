"""Jobs that a manager asks for, whose results become sections of the report."""
