"""A local page for painting a guide and watching its matte. It needs the `studio` extra.

The page owns the guide, and sends all of it with each request. The server only remembers decoded pictures,
so it can forget anything, or be restarted, without losing work.
"""
