"""Features as 64-bit keys: hashing strings and templates, and looking keys up. Stored models depend on it."""
