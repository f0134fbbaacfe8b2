"""The comparisons that bench/run.py makes."""
