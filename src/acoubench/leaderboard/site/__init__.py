"""`index.html`: one page that needs no network.

The tables are HTML, so they are readable without scripts. The browser draws the figures.
"""
