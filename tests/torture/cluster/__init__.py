"""A real cluster under faults: its machines, its clients, their history and its checker."""
