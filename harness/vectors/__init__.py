"""Vector files: reading and writing them, exports for a target that runs elsewhere, and their checking."""
