"""Executing the chapters and building the site: the work behind ``conceptnb run`` and ``build``."""
