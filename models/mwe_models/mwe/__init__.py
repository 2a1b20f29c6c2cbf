"""Identification of multiword expressions with CRFs."""
