"""AMBER's files and its force field, in angstroms, kcal/mol and atomic mass units."""
