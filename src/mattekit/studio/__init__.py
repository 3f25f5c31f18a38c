"""A local page that opens on a picture's cut-out, for correcting and exporting it. It needs the `studio` extra.

The page owns the selection, and sends all of it with each request. Besides a copy of the painting, the server only
remembers what is slow to work out, so it can forget anything, or be restarted, without losing work.
"""
