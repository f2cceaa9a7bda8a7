"""Fine-tunes and evaluates models, in a process of its own. It knows a study only through a plan."""
