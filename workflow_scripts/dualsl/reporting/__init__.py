"""Tables, figures and the HTML report. Never imports torch."""
