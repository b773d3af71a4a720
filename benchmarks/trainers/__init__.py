"""The peers that train networks, one module each, imported only when a row needs it."""
