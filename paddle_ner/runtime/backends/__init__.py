"""Backends run the network. They differ only in how they compute emissions."""
