"""Diagrams and long plotting code of the chapters."""
