"""The clients' defaults, apart so that the command line can show them without importing httpx."""

# Of a request whose failure may pass. Their waits add up to about three minutes.
RETRIES = 12
# For a reply. A pretrained encoder on a CPU takes minutes over one chunk.
TIMEOUT_SECONDS = 1800
# Requests of `tag_texts` at a time. Reading their replies is then what takes longest.
BATCHES_IN_FLIGHT = 4
