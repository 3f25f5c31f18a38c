"""The compact network on a CPU, computed only near unknown pixels. `network` is its plain reference."""
