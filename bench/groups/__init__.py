"""One module for each group of benchmarks, found by its name.

A module defines `run(workspace: Workspace) -> Iterator[Row]`.
"""
