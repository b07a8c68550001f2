"""The command line: read arguments, call one function, show the result.

Commands import what they call inside their bodies, so that `--help` and `parse` start quickly.
"""
