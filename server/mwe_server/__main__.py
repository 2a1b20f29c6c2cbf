from mwe_server.cli import app

app(prog_name="mwe-server")
