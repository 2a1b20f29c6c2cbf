"""Finding the faults and the likely mistakes of an annotated corpus."""
