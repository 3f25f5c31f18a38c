"""How loops are compiled, vectorised and spread over cores, and every process-wide setting."""
