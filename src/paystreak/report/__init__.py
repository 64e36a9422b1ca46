"""Views of results: text, JSON, figures and the HTML report. Nothing here computes a result."""
