"""The network, in Paddle's dynamic graph. Entry points call `startup.initialize_paddle` before using it."""
