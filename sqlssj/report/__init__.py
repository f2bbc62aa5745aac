"""Self-contained HTML pages, for any capability that has something to show."""

from sqlssj.report.page import Block, Figure, Figures, Grid, Page, Plot, Section, Text, Tone

__all__ = ["Block", "Figure", "Figures", "Grid", "Page", "Plot", "Section", "Text", "Tone"]
