"""Audit any model's concepts from a table of its outputs. Nothing here imports torch."""

from conceptnb.audit.limits import AuditError
from conceptnb.audit.reporting.comparison import Comparison, compare
from conceptnb.audit.reporting.report import Report
from conceptnb.audit.run import SCORES, audit

__all__ = ["SCORES", "AuditError", "Comparison", "Report", "audit", "compare"]
