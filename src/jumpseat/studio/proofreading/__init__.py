"""`inspect --page`: one HTML file that sets a bundle's units beside the manual's sentences.

`page` arranges them, and `page.html` is the template.
"""
