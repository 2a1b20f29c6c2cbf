"""Concraft-pl's own interface, over our tagger: `POST /parse` and the `mwe-concraft` command."""
