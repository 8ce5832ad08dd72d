"""A module for each lesson. Its `EXERCISES` list holds the solutions, cases, hints and known mistakes."""
