"""What the client, the server and the models share. It needs no numpy."""
