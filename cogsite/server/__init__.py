"""The processes that serve an installation, and what stands between them and the network."""
