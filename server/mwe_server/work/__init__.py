"""What runs in a worker process: reading requests, tagging them and writing the replies."""
