from mwe_server.cli import main

main()
