"""The web process's side of HTTP. It imports no model, so that nothing holds up its event loop."""
