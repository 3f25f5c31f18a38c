"""The one definition of the network, in torch. Only training and export import it; users run its export."""
