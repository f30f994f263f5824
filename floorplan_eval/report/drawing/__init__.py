"""Overlays, plans and charts are each made as a `Figure`, which becomes PNG or SVG."""
