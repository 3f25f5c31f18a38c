"""Ray-traced glass, wirework and hair, stored so that each can be put before any backdrop."""
